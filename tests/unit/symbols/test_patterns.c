/* Tests the ways of naming a function. Mangled names are worked out from the fixtures by the C++
 * ABI. */
#include "driver/symbols/dwarf/debug_info.h"
#include "driver/symbols/elf/data_symbols.h"
#include "driver/symbols/functions/functions.h"
#include "driver/symbols/match/suggest.h"
#include "driver/symbols/names/respell.h"
#include "tests/unit/symbols/fixture.h"

#include <string.h>

static void assert_suggests(Binary *binary, const char *text, const char *expected)
{
    g_autoptr(Pattern) pattern = pattern_new(text, NULL);
    g_auto(GStrv) names = pattern_suggest(pattern, &binary, 1, 2);
    g_autofree char *joined = g_strjoinv(" | ", names);
    assert_string_equal(joined, expected);
}

static void assert_inlined_into(Binary *binary, const char *text, const char *expected)
{
    g_autoptr(Pattern) pattern = pattern_new(text, NULL);
    g_autoptr(GPtrArray) copies = pattern_match_inlined(pattern, binary);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < copies->len; i++) {
        const char *host =
            binary_function_name(binary, ((const InlinedCopy *)copies->pdata[i])->host);
        if (!g_ptr_array_find_with_equal_func(names, host, g_str_equal, NULL))
            g_ptr_array_add(names, (void *)host);
    }
    g_ptr_array_add(names, NULL);
    g_autofree char *joined = g_strjoinv(" | ", (char **)names->pdata);
    assert_string_equal(joined, expected);
}

static void test_syntax(void **state)
{
    static const char *const bad[] = {"", "  ", "0x", "0x12g", "0x10000000000000000", "a.c:", ":f"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(pattern_new(bad[i], &error));
        assert_int_equal(error->domain, PATTERN_ERROR);
    }
    static const struct {
        const char *text;
        bool is_glob, is_address;
    } good[] = {
        {"fir_*", true, false},
        {"f?", true, false},
        {"f[12]", true, false},
        {"sum<*>", true, false},
        {"f(char*)", false, false},
        {"f(int (*)(int), int (&) [3])", false, false},
        {"V::operator[]", false, false},
        {"V::operator *", false, false},
        {"operator new[]", false, false},
        {"f[abi:cxx11]", false, false},
        {"char* pick<char*>(int)", false, false},
        {" 0X1aF ", false, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++) {
        g_autoptr(Pattern) pattern = pattern_new(good[i].text, NULL);
        if ((pattern->name.glob != NULL) != good[i].is_glob)
            fail_msg("%s", good[i].text);
        assert_int_equal(pattern_is_address(pattern), good[i].is_address);
    }
}

static void test_source_spellings(void **state)
{
    static const char *const cases[][2] = {
        {"f(unsigned, long int, int long unsigned long)",
         "f(unsigned int,long,unsigned long long)"},
        {"f(signed char c, short int, long double)", "f(signed char,short,long double)"},
        {"f(const struct a::T &t, volatile T *__restrict p)", "f(a::T const&,T volatile*)"},
        {"f(int (*call)(size_t n), double m[][4])", "f(int(*)(unsigned long),double(*)[4])"},
        {"A<unsigned, 3>::operator<(const B<long int> b) const",
         "A<unsigned int,3>::operator<(B<long>)const"},
        {"A::operator unsigned() const", "A::operator unsigned int()const"},
        {"f(a<[(", "f(a<[("},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *respelled = respell_signature(cases[i][0]);
        assert_string_equal(respelled, cases[i][1]);
    }
}

static void test_clones(void **state)
{
    static const struct {
        const char *symbol;
        FunctionKind kind;
    } clones[] = {
        {"f.constprop.0", FUNCTION_PLAIN},
        {"f.isra.0", FUNCTION_PLAIN},
        {"f.part.0", FUNCTION_PART},
        {"f.cold", FUNCTION_COLD},
        {"f.cold.1", FUNCTION_COLD},
        {"f._omp_fn.0", FUNCTION_OUTLINED},
        {"f.lto_priv.0", FUNCTION_PLAIN},
        {"f.llvm.123", FUNCTION_PLAIN},
        {"f.__uniq.1", FUNCTION_PLAIN},
        {"f.localalias", FUNCTION_PLAIN},
        {"f.part.0.isra.0.cold", FUNCTION_COLD},
    };
    g_autoptr(Binary) binary = build("gcc clones.c");
    g_autoptr(GPtrArray) all = match(binary, " f\t");
    assert_int_equal(all->len, 1 + G_N_ELEMENTS(clones));
    for (size_t i = 0; i < G_N_ELEMENTS(clones); i++) {
        const Function *clone = binary_function_by_symbol(binary, clones[i].symbol);
        assert_true(g_ptr_array_find(all, clone, NULL));
        assert_int_equal(clone->kind, clones[i].kind);
        assert_string_equal(binary_function_name(binary, clone), "f");
        assert_matches(binary, clones[i].symbol, clones[i].symbol);
    }
    assert_matches(binary, "ns::g", "_ZN2ns1gEi.part.0.constprop.0");
    assert_matches(binary, "_ZN2ns1gEi", "_ZN2ns1gEi.part.0.constprop.0");
    assert_matches(binary, "*.cold", "f.cold f.part.0.isra.0.cold");
    assert_matches(binary, "*part*", "");
    assert_matches(binary, "odd: \xff[*", "odd: \xff[*");
    assert_matches(binary, "odd*", "odd: \xff[*");
    assert_matches(binary, "demo::kernel", "_ZN4demo6kernel17h0123456789abcdefE.llvm.42");
    assert_matches(binary, "<demo::Fir as demo::Step>::step",
                   "_ZN40_$LT$demo..Fir$u20$as$u20$demo..Step$GT$4step17h0123456789abcdefE");
    g_autoptr(GPtrArray) versions = match(binary, "versions");
    assert_int_equal(versions->len, 3 + 1); /* The three versions have one resolver. */
}

static void assert_cpp_names(Binary *binary)
{
    static const char *const cases[][2] = {
        {"ns::k", "_ZN2ns1kEPKc _ZN2ns1kEi"},
        {"::ns::k", "_ZN2ns1kEPKc _ZN2ns1kEi"},
        {"k", ""},
        {"_ZN2ns1kEi", "_ZN2ns1kEi"},
        {" ns :: k ( int ) ", "_ZN2ns1kEi"},
        {"ns::k(const char *)", "_ZN2ns1kEPKc"},
        {"ns::k(char const*)", "_ZN2ns1kEPKc"},
        {"ns::k(const char *const text)", "_ZN2ns1kEPKc"},
        {"ns::k(const char text[8])", "_ZN2ns1kEPKc"},
        {"ns::*(const signed n)", "_ZN2ns1kEi"},
        {"ns::k(std::int32_t)", "_ZN2ns1kEi"},
        {"ns::k(unsigned)", ""},
        {"ns::k(long)", ""},
        {"ns::*", "_ZN2ns1kEPKc _ZN2ns1kEi"},
        {"hidden", "_ZN12_GLOBAL__N_16hiddenEi"},
        {"(anonymous namespace)::hidden(int)", "_ZN12_GLOBAL__N_16hiddenEi"},
        {"Vec::get", "_ZN3Vec3getEi _ZNK3Vec3getEi"},
        {"Vec::get(int)", "_ZN3Vec3getEi"},
        {"Vec::get(int) const", "_ZNK3Vec3getEi"},
        {"Vec::size(void)", "_ZNK3Vec4sizeEv"},
        {"Vec::operator+", "_ZN3VecplERKS_"},
        {"Vec::operator + (const Vec &)", "_ZN3VecplERKS_"},
        {"Vec::operator*", "_ZN3VecmlEi"},
        {"Vec::operator*=", "_ZN3VecmLEi"},
        {"Vec::operator()", "_ZN3VecclEi"},
        {"Vec::operator()(int)", "_ZN3VecclEi"},
        {"Vec::operator[]", "_ZN3VecixEi"},
        {"Vec::operator char *", "_ZN3VeccvPcEv"},
        {"Vec", ""},
        {"Box::open", "_ZN3BoxIiE4openEv"},
        {"Box<int>::open()", "_ZN3BoxIiE4openEv"},
        {"Box<long>::open", ""},
        {"sum", "_Z3sumIdET_PKS0_i _Z3sumIiET_PKS0_i"},
        {"sum<*>", "_Z3sumIdET_PKS0_i _Z3sumIiET_PKS0_i"},
        {"sum<int>", "_Z3sumIiET_PKS0_i"},
        {"sum(const double*, int)", "_Z3sumIdET_PKS0_i"},
        {"int", ""},
        {"operator<", "_ZltIiEb3BoxIT_ES2_"},
        {"chooser", "_Z7chooserIcEPFiiET_"},
        {"tagged", "_Z6taggedB2v2P3Vec"},
        {"tagged[abi:v2](Vec*)", "_Z6taggedB2v2P3Vec"},
        {"take(char*)", "_Z4takePc"},
        {"t*Vec*", ""},
        {"outer", "_Z5outeri"},
        {"outer(int)", "_Z5outeri"},
        {"Both::right", "_ZN4Both5rightEv _ZThn8_N4Both5rightEv"},
        {"names.cpp:ns::k(int)", "_ZN2ns1kEi"},
        {"other.cpp:ns::k", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_matches(binary, cases[i][0], cases[i][1]);
    g_autoptr(GPtrArray) constructors = match(binary, "Vec::Vec");
    assert_int_equal(constructors->len, 1);
    g_autoptr(GPtrArray) lambdas = match(binary, "outer(int)::*");
    assert_int_equal(lambdas->len, 1);

    /* A name that a report shows must work as a pattern. */
    size_t count;
    const Function *functions = binary_functions(binary, &count);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GPtrArray) found = match(binary, binary_function_name(binary, &functions[i]));
        if (functions[i].kind != FUNCTION_STUB && !g_ptr_array_find(found, &functions[i], NULL))
            fail_msg("%s does not match its own name", functions[i].symbol);
    }

    uint64_t low, high;
    const Variable *total =
        binary_variable_at(binary, address_of("app", "_ZN2ns5totalE"), &low, &high);
    assert_string_equal(binary_variable_name(binary, total), "ns::total");
    assert_inlined_into(binary, "ns::gone", "(anonymous namespace)::hidden(int)");
    assert_inlined_into(binary, "ns::gone(int)", "(anonymous namespace)::hidden(int)");
    assert_inlined_into(binary, "gone", "");
    assert_suggests(binary, "k", "ns::k");
    assert_suggests(binary, "vec::SIZE", "Vec::size");
    assert_suggests(binary, "take(int)", "take(char*) | take(char**)");
}

static void test_cpp_names_of_gcc(void **state)
{
    g_autoptr(Binary) binary = build("g++ -g names.cpp");
    assert_cpp_names(binary);
}

static void test_cpp_names_of_clang(void **state)
{
    require_tool("clang++");
    g_autoptr(Binary) binary = build("clang++ -g names.cpp");
    assert_cpp_names(binary);
}

static void test_files(void **state)
{
    static const char *const commands[] = {"cc -g plain.c other.c", "cc plain.c other.c"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autoptr(Binary) binary = build(commands[i]);
        g_autoptr(GPtrArray) both = match(binary, "twin");
        g_autoptr(GPtrArray) first = match(binary, "./plain.c:twin");
        g_autoptr(GPtrArray) second = match(binary, "other.c : tw*");
        assert_int_equal(both->len, 2);
        assert_int_equal(first->len, 1);
        assert_int_equal(second->len, 1);
        /* The matches are in the order of linking. */
        assert_ptr_equal(first->pdata[0], both->pdata[0]);
        assert_ptr_equal(second->pdata[0], both->pdata[1]);
        assert_matches(binary, "ain.c:twin", "");
        assert_matches(binary, "elsewhere/plain.c:twin", "");
        assert_matches(binary, "other.c:kernel", "");
        assert_matches(binary, "plain.c:kernel", binary_has_debug_info(binary) ? "kernel" : "");
    }
}

static void test_suggestions(void **state)
{
    g_autoptr(Binary) binary = build("cc -g plain.c other.c");
    assert_suggests(binary, "kernal", "kernel");
    assert_suggests(binary, "mian", "main");
    assert_suggests(binary, "Kernel", "kernel");
    assert_suggests(binary, "KERN*", "kernel");
    assert_suggests(binary, "other.c:kernel", "kernel");
    assert_suggests(binary, "ns::twin", "twin");
    assert_suggests(binary, "nothing_like_it", "");
    assert_suggests(binary, "putz", "");
    assert_inlined_into(binary, "inner", "kernel");
    assert_inlined_into(binary, "inlined.h:m*", "kernel");
    assert_inlined_into(binary, "other.c:inner", "");
    assert_inlined_into(binary, "twin", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_syntax),
        cmocka_unit_test(test_source_spellings),
        cmocka_unit_test(test_clones),
        cmocka_unit_test(test_cpp_names_of_gcc),
        cmocka_unit_test(test_cpp_names_of_clang),
        cmocka_unit_test(test_files),
        cmocka_unit_test(test_suggestions),
    };
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
