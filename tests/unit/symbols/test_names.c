/* Checks the names that symbols stand for, as worked out by each language's rules of mangling. */
#include "driver/symbols/match/name_query.h"
#include "driver/symbols/names/symbol_name.h"
#include "tests/unit/symbols/fixture.h"

#define HASH "17h0123456789abcdefE"

static void test_display(void **state)
{
    static const char *const cases[][2] = {
        {"_Z1fDF16_", "f(_Float16)"},
        {"_Z1fPZ1fiE11_Z1fi.Frame.actor", "f(int)"},
        {"_Z1fPZ1fiE11_Z1fi.Frame.destroy.cold", "f(int)"},
        {"_Z1fP11_Z1fi.Frame.actor", "f(int)"},
        {"_ZZ1fPZ1fiE11_Z1fi.FrameENKUlvE_clEv.isra.0",
         "f(f(int)::_Z1fi.Frame*)::{lambda()#1}::operator()() const"},
        {"_Z1fi.resume", "f(int)"},
        {"_Z1f8._anon_0", "f(._anon_0)"},
        {"_ZN1a1f" HASH ".llvm.1", "a::f"},
        {"_ZN1a6n$uf6$" HASH, "a::n\u00f6"},
        {"_RNvCs1_1a1f.llvm.1", "a::f"},
        {"_RINvCs1_1a1fhE", "a::f<u8>"},
        {"_RNvMCs1_1aNtCs1_1a1T1f", "a::T::f"},
        {"_RNvMCs1_1aSh1f", "<[u8]>::f"},
        {"_RNvXCs1_1aNtCs1_1a1TNtCs1_1b1U1f", "<a::T as b::U>::f"},
        {"_RNCNvCs1_1a1f0", "a::f::{closure#0}"},
        {"_RNCNvCs1_1a1f0" NAME_COROUTINE_MARK, "a::f"},
        {"_D1a1fFiZv@plt", "a.f(int)@plt"},
        {"_D1a1fFNkMPiZv", "a.f(scope return int*)"},
        {"__a_MOD_f.constprop.0", "a::f"},
        {"__a.sse_MOD_f", "a::f"},
        {"_QMaSbPf", "a::f"},
        {"_QMaFfPg", "a::f::g"},
        /* These only look mangled. */
        {"_RC4_init", "_RC4_init"},
        {"_DYNAMIC", "_DYNAMIC"},
        {"_QMessage_X", "_QMessage_X"},
        {"__MOD_f", "__MOD_f"},
        {"main.cleanup", "main.cleanup"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = name_for_display(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
    }
}

static NameMatch match_name(const char *text, const char *symbol)
{
    NameQuery query;
    name_query_init(&query, text);
    const NameMatch match = name_query_match(&query, symbol);
    name_query_clear(&query);
    return match;
}

static void test_matching(void **state)
{
    static const struct {
        const char *text, *symbol;
        NameMatch match;
    } cases[] = {
        {"_Z1fi", "_Z1fPZ1fiE11_Z1fi.Frame.actor", MATCH_FULL},
        {"f(long)", "_Z1fPZ1fiE11_Z1fi.Frame.actor", MATCH_NONE},
        {"f", "_ZZ1fPZ1fiE11_Z1fi.FrameENKUlvE_clEv", MATCH_NONE},
        /* These have constraints, on a parameter of the template and after those of the
         * function. */
        {"a::f", "_ZN1a1fITk1CiEEvT_", MATCH_FULL},
        {"A::operator()", "_ZNK1AclITk1CiEEvT_", MATCH_FULL},
        {"f<int>", "_Z1fIiEvT_Q1CIS0_E", MATCH_FULL},
        {"a::f", "_RNCNvCs1_1a1f0", MATCH_NONE},
        {"f", "_RNvCs1_1a1f", MATCH_NONE},
        {"_RNv*", "_RNvCs1_1a1f", MATCH_FULL},
        {"a::T::f", "_RNvXCs1_1aNtCs1_1a1TNtCs1_1b1U1f", MATCH_UNQUALIFIED},
        {"a::T::f", "_ZN1b22_$LT$impl$u20$a..T$GT$1f" HASH, MATCH_UNQUALIFIED},
        {"a.f", "_D1a1fFiZ1gMFZv", MATCH_NONE},
        {"a.f(int).g", "_D1a1fFiZ1gMFZv", MATCH_FULL},
        {"F", "_QMaPf", MATCH_FULL},
        {"A::*", "__a_MOD_f", MATCH_FULL},
        {"b::f", "__a_MOD_f", MATCH_NONE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        if (match_name(cases[i].text, cases[i].symbol) != cases[i].match)
            fail_msg("%s against %s", cases[i].text, cases[i].symbol);
}

/* The deepest nesting that a symbol of each length can have must not overflow the stack. */
static void test_long_symbols(void **state)
{
    g_autofree char *many = g_strnfill(4000, 'i');
    g_autofree char *wide = g_strconcat("_Z1f", many, NULL);
    assert_int_equal(match_name("f", wide), MATCH_FULL);
    for (size_t depth = 1000; depth <= 32000; depth *= 2) {
        g_autofree char *pointers = g_strnfill(depth, 'P');
        g_autofree char *deep = g_strconcat("_Z1f", pointers, "i", NULL);
        assert_int_equal(match_name("f", deep), depth <= 16000 ? MATCH_FULL : MATCH_NONE);
    }
}

static void test_colons_in_brackets(void **state)
{
    shell("echo 'int main() { [](auto) {}(1); }' > lambda.cpp");
    g_autoptr(Binary) binary = build("g++ lambda.cpp");
    g_autoptr(GPtrArray) found = match(binary, "main::{lambda(auto:1)#1}::operator()");
    assert_int_equal(found->len, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_display),
        cmocka_unit_test(test_matching),
        cmocka_unit_test(test_long_symbols),
        cmocka_unit_test(test_colons_in_brackets),
    };
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
