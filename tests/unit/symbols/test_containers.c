/* Debug information that is compressed, split, packaged or shared must give the answers that it
 * gives when it is plainly in the program. */
#include "driver/symbols/dwarf/debug_info.h"
#include "driver/symbols/functions/functions.h"
#include "driver/symbols/functions/source_frames.h"
#include "driver/symbols/types/type_reader.h"
#include "driver/symbols/variables/locals.h"
#include "tests/unit/symbols/fixture.h"

#include <string.h>

enum { CORRUPTIONS = 300 };

#define C_SOURCES "plain.c other.c"
#define CPP_SOURCES "first.cpp second.cpp"

static int setup(void **state)
{
    const int status = fixture_setup(state);
    shell("echo '#include <vector>\nstruct Pair { long a; double b; };' > pair.h;"
          "echo '#include \"pair.h\"\nlong sum(std::vector<Pair> &v) {"
          "    long s = 0; for (Pair &p : v) s += p.a; return s; }' > first.cpp;"
          "echo '#include \"pair.h\"\nlong sum(std::vector<Pair> &v); Pair kept; int main(int n, "
          "char **) { std::vector<Pair> v(n, kept); return sum(v); }' > second.cpp");
    return status;
}

static void describe_type(GString *out, const Type *type)
{
    const Type *target = type->kind == KIND_POINTER ? type_target(type) : NULL;
    type = target ? target : type;
    g_string_append_printf(out, " %s", type->name);
    for (uint32_t i = 0; i < type->member_count; i++)
        g_string_append_printf(out, " %s@%lu", type->members[i].type_name, type->members[i].offset);
}

static void describe_function(GString *out, Binary *binary, const Function *function)
{
    for (uint64_t offset = 0; offset < function->size; offset++) {
        SourceFrame frames[32];
        const size_t count = binary_frames_at(binary, function->address + offset, frames, 32);
        for (const SourceFrame *frame = frames; frame < frames + count && frame->file; frame++)
            g_string_append_printf(out, "%s %s:%u\n", frame->function, frame->file, frame->line);
    }
    const Locals *locals = binary_locals_at(binary, function->address);
    for (guint i = 0; locals && i < locals->locations->len; i++) {
        const Location *location = &g_array_index(locals->locations, Location, i);
        g_string_append_printf(out, "variable %s at %lu in %u", location->variable->name,
                               location->span.low - function->address, location->dwarf_register);
        describe_type(out, location->variable->type);
        g_string_append_c(out, '\n');
    }
}

/* Lists every inlined frame, line and local variable of the program `app`, and what could not be
 * read. */
static char *describe(void)
{
    g_autoptr(Binary) binary = open_binary("app");
    GString *out = g_string_new(NULL);
    size_t count;
    const Function *functions = binary_functions(binary, &count);
    for (size_t i = 0; i < count; i++)
        describe_function(out, binary, &functions[i]);
    g_autofree char *unread = binary_explain_unread_debug_info(binary);
    return g_string_free(g_string_append(out, unread ? unread : ""), false);
}

static void compile(const char *compiler, const char *options, const char *sources)
{
    shell("rm -f ./*.o ./*.dwo app.dwp; %s -g -O2 %s -c %s; c++ ./*.o -o app", compiler, options,
          sources);
}

static void assert_described_as(const char *expected)
{
    assert_non_null(strstr(expected, "variable "));
    g_autofree char *found = describe();
    size_t same = 0;
    while (found[same] && found[same] == expected[same])
        same++;
    if (found[same] != expected[same])
        fail_msg("after %zu bytes comes '%.300s', not '%.300s'", same, found + same,
                 expected + same);
}

#define COMPRESS "objcopy --compress-debug-sections=zstd"

static void require_zstd(void)
{
    g_autofree char *help = shell_output("objcopy --help");
    if (!strstr(help, "zstd"))
        skip();
}

static void test_zstd(void **state)
{
    require_zstd();
    compile("g++", "", CPP_SOURCES);
    g_autofree char *plain = describe();
    shell(COMPRESS " app; readelf -t app | grep -q ZSTD");
    assert_described_as(plain);
    shell("objcopy --only-keep-debug app app.debug; " COMPRESS " app.debug;"
          "objcopy --strip-all --add-gnu-debuglink=app.debug app");
    assert_described_as(plain);

    compile("g++", "-gsplit-dwarf", CPP_SOURCES);
    shell("for file in app ./*.dwo; do " COMPRESS " $file; done");
    assert_described_as(plain);
}

/* The second unit's types are in the first unit's part of the package. */
static void assert_packaged(const char *compiler, const char *packager)
{
    print_message("%s, %s\n", compiler, packager);
    compile(compiler, "", CPP_SOURCES);
    g_autofree char *plain = describe();
    compile(compiler, "-gsplit-dwarf", CPP_SOURCES);
    assert_described_as(plain);
    shell("%s ./*.dwo -o app.dwp; rm ./*.dwo", packager);
    assert_described_as(plain);
}

static void test_gnu_package(void **state)
{
    require_tool("dwp");
    assert_packaged("g++ -gdwarf-4", "dwp");
    assert_packaged("g++ -gdwarf-4 -fdebug-types-section", "dwp");
}

static void test_llvm_package(void **state)
{
    require_tool("llvm-dwp");
    require_tool("clang++");
    assert_packaged("clang++ -gdwarf-4", "llvm-dwp");
    assert_packaged("clang++ -gdwarf-5", "llvm-dwp");
    assert_packaged("clang++ -gdwarf-5 -fdebug-types-section", "llvm-dwp");
}

static void test_split_sections_in_the_object_file(void **state)
{
    require_tool("clang++");
    compile("clang++", "", CPP_SOURCES);
    g_autofree char *plain = describe();
    compile("clang++", "-gsplit-dwarf=single", CPP_SOURCES);
    assert_described_as(plain);
}

static void assert_unread(const char *regex)
{
    g_autofree char *found = describe();
    if (!g_regex_match_simple(regex, found, 0, 0))
        fail_msg("no '%s' in %s", regex, found);
}

static void test_standard_supplement(void **state)
{
    require_tool("dwz");
    compile("gcc", "", C_SOURCES);
    g_autofree char *plain = describe();
    shell("cp app copy; dwz -5 -m common app copy; readelf -wa app | grep -q ref_sup");
    assert_described_as(plain);

    shell("gcc -g clones.c -o one; cp one two; dwz -5 -m common one two");
    assert_unread("^common is missing, damaged or from another build");
}

static void test_supplement_of_strings_only(void **state)
{
    require_tool("dwz");
    static const char *const options[] = {"", "-5"};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        shell("echo 'int main(int count, char **words) { return count; }' > tiny.c;"
              "echo 'void words(void) {}' | gcc -g -O2 -shared -xc - -o copy");
        compile("gcc", "", "tiny.c");
        g_autofree char *plain = describe();
        shell("dwz %s -m common app copy; ! readelf -S common | grep debug_info", options[i]);
        assert_described_as(plain);
    }
}

static void test_stripped_program_needs_no_supplement(void **state)
{
    require_tool("dwz");
    compile("gcc", "", C_SOURCES);
    shell("cp app copy; dwz -m common app copy; rm common; strip -g app;"
          "readelf -SW app | grep -q gnu_debugaltlink");
    g_autofree char *found = describe();
    assert_null(strstr(found, "is missing"));
}

static void test_split_files_moved_missing_and_stale(void **state)
{
    shell("mkdir -p objects; gcc -g -O2 -gsplit-dwarf -c plain.c -o objects/plain.o;"
          "gcc -g -O2 -gsplit-dwarf -c other.c -o objects/other.o; gcc objects/*.o -o app");
    g_autofree char *plain = describe();
    shell("rm -f ./*.dwo app.dwp; mv objects/*.dwo .");
    assert_described_as(plain);
    shell("rm plain.dwo");
    assert_unread("/objects/plain\\.dwo is missing");
    shell("gcc -g -O0 -gsplit-dwarf -c clones.c -o objects/other.o; rm other.dwo");
    assert_unread("\\.dwo and 1 more are missing");
}

/* Whatever the damage to `path`, the lines that are in the program itself must still be found. */
static void survive_damage_to(const char *path)
{
    g_autofree char *whole = NULL;
    size_t size;
    assert_true(g_file_get_contents(path, &whole, &size, NULL));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < CORRUPTIONS; i++) {
        g_autofree char *bytes = g_memdup2(whole, size);
        for (int changes = g_rand_int_range(random, 1, 8); changes > 0; changes--)
            bytes[g_rand_int_range(random, 0, (int)size)] = (char)g_rand_int(random);
        assert_true(g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE,
                                             0644, NULL));
        g_autofree char *found = describe();
        assert_non_null(strstr(found, "/plain.c:"));
    }
}

static void test_damaged_package(void **state)
{
    require_tool("dwp");
    compile("gcc", "-gdwarf-4 -gsplit-dwarf", C_SOURCES);
    shell("dwp ./*.dwo -o app.dwp; rm ./*.dwo");
    survive_damage_to("app.dwp");
}

static void test_damaged_zstd(void **state)
{
    require_zstd();
    compile("gcc", "-gsplit-dwarf", C_SOURCES);
    shell(COMPRESS " plain.dwo");
    survive_damage_to("plain.dwo");
}

int main(void)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_zstd),
        cmocka_unit_test(test_gnu_package),
        cmocka_unit_test(test_llvm_package),
        cmocka_unit_test(test_split_sections_in_the_object_file),
        cmocka_unit_test(test_standard_supplement),
        cmocka_unit_test(test_supplement_of_strings_only),
        cmocka_unit_test(test_stripped_program_needs_no_supplement),
        cmocka_unit_test(test_split_files_moved_missing_and_stale),
        cmocka_unit_test(test_damaged_package),
        cmocka_unit_test(test_damaged_zstd),
    };
    return cmocka_run_group_tests(tests, setup, fixture_teardown);
}
