/* Checks functions, stubs and variables against nm, objdump and the fixtures' sources. */
#include "tests/unit/symbols/fixture.h"

#include <inttypes.h>
#include <string.h>

#include "driver/symbols/elf/data_symbols.h"
#include "driver/symbols/functions/functions.h"
#include "driver/symbols/match/suggest.h"

static void assert_function(Binary *binary, const char *symbol, uint64_t address, uint64_t size)
{
    const Function *function = binary_function_at(binary, address);
    assert_non_null(function);
    assert_string_equal(function->symbol, symbol);
    assert_int_equal(function->address, address);
    assert_int_equal(function->size, size);
    assert_ptr_equal(binary_function_at(binary, address + size - 1), function);
    assert_ptr_not_equal(binary_function_at(binary, address + size), function);
}

static void test_kinds_of_executable(void **state)
{
    static const char *const options[] = {"-pie -fPIE", "-no-pie", "-static", "-shared -fPIC"};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        g_autofree char *command = g_strdup_printf("cc -O1 %s plain.c other.c", options[i]);
        g_autoptr(Binary) binary = build(command);
        const uint64_t kernel = address_of("app", "kernel");
        assert_function(binary, "kernel", kernel, size_of("app", "kernel"));
        assert_ptr_equal(binary_function_by_symbol(binary, "__kernel_alias"),
                         binary_function_at(binary, kernel));
        assert_null(binary_function_by_symbol(binary, "kerne"));
        assert_null(binary_function_by_symbol(binary, "table"));
        assert_matches(binary, "__kernel_alias", "kernel");
        assert_false(binary_is_stripped(binary));

        const bool is_static = g_str_equal(options[i], "-static");
        assert_int_equal(binary_imports(binary, "puts"), !is_static);
        assert_int_equal(binary_needs_library(binary, "libc.so."), !is_static);
        assert_false(binary_imports(binary, "kernel"));

        size_t count;
        const Function *functions = binary_functions(binary, &count);
        for (size_t j = 1; j < count; j++)
            assert_true(functions[j - 1].address < functions[j].address);
    }
}

static void test_assembly_labels(void **state)
{
    g_autoptr(Binary) binary = build("cc labels.s");
    const uint64_t sized = address_of("app", "sized");
    assert_function(binary, "local_first", address_of("app", "local_first"), 2);
    assert_function(binary, "bare", address_of("app", "bare"), 3);
    assert_function(binary, "typed", address_of("app", "typed"), 1);
    assert_function(binary, "sized", sized, 5);
    assert_function(binary, "second_entry", sized + 2, 1);
    assert_function(binary, "other_register", address_of("app", "other_register"), 1);
    assert_string_equal(binary_function_at(binary, sized + 1)->symbol, "sized");
    assert_null(binary_function_at(binary, sized + 5));
    assert_matches(binary, "*_loop", "");
}

static void assert_stubs_as_objdump(Binary *binary)
{
    g_autofree char *listing =
        shell_output("objdump -d app | sed -n 's/^\\([0-9a-f]*\\) <\\([a-z_]*@plt\\)>:/\\1 \\2/p'");
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    assert_true(g_strv_length(lines) >= 2); /* There are stubs for puts and rand. */
    for (char **line = lines; *line; line++) {
        char *name;
        const uint64_t address = g_ascii_strtoull(*line, &name, 16);
        const Function *stub = binary_function_at(binary, address + 5);
        assert_non_null(stub);
        assert_int_equal(stub->kind, FUNCTION_STUB);
        assert_int_equal(stub->address, address);
        assert_string_equal(binary_function_name(binary, stub), name + 1);
    }
    assert_matches(binary, "puts*", "");
    assert_null(binary_function_by_symbol(binary, "puts"));
}

static void test_stubs(void **state)
{
    static const char *const commands[] = {
        "cc plain.c other.c",
        "cc -no-pie -Wl,-z,now plain.c other.c",
        "cc -fcf-protection -Wl,-z,ibtplt plain.c other.c",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autoptr(Binary) binary = build(commands[i]);
        assert_stubs_as_objdump(binary);
    }
}

static void test_stubs_of_lld(void **state)
{
    require_tool("ld.lld");
    g_autoptr(Binary) binary = build("cc -fuse-ld=lld plain.c other.c");
    assert_stubs_as_objdump(binary);
}

static void test_static_program(void **state)
{
    g_autoptr(Binary) binary = build("cc -static clones.c");
    g_autofree char *target = shell_output(
        "objdump -d --disassemble=main app | awk '/call/ { print $(NF - 1) }' | tail -n 1");
    const Function *stub = binary_function_at(binary, g_ascii_strtoull(target, NULL, 16));
    assert_non_null(stub);
    assert_string_equal(stub->symbol, "versions@plt");
    assert_int_equal(binary_function_by_symbol(binary, "versions")->kind, FUNCTION_RESOLVER);
    assert_matches(binary, "__libc_malloc", "malloc");
    assert_null(binary_interpreter(binary));
}

static void test_c_library(void **state)
{
    g_autofree char *path = shell_output("cc -print-file-name=libc.so.6");
    g_autoptr(Binary) binary = open_binary(path);
    assert_matches(binary, "__libc_malloc", "malloc");
    assert_matches(binary, "__libc_calloc", "calloc");
    assert_matches(binary, "cfree", "free");
    assert_matches(binary, "bcmp", "memcmp");
}

static void test_symbol_versions(void **state)
{
    shell("cc -shared -fPIC -Wl,--version-script=versions.map versions.c -o full; "
          "strip full -o stripped");
    static const char *const paths[] = {"full", "stripped"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(Binary) binary = open_binary(paths[i]);
        g_autoptr(GPtrArray) both = match(binary, "work");
        assert_int_equal(both->len, 2);
        const Function *current = binary_function_by_symbol(binary, "work");
        assert_int_equal(current->address, address_of("full", "new_work"));
        assert_string_equal(current->symbol, "work");
    }
}

static void test_stripped(void **state)
{
    g_autoptr(Binary) binary = build("cc -O1 plain.c other.c -o full; strip full");
    const uint64_t kernel = address_of("full", "kernel");
    g_autofree char *name = g_strdup_printf("0x%" PRIx64, kernel);
    assert_true(binary_is_stripped(binary));
    assert_function(binary, name, kernel, size_of("full", "kernel"));
    assert_int_equal(binary_function_at(binary, kernel)->kind, FUNCTION_UNNAMED);
    assert_matches(binary, "kernel", "");
    assert_matches(binary, name, name);

    g_autofree char *inside = g_strdup_printf("0x%" PRIx64, kernel + 1);
    assert_matches(binary, inside, "");
    g_autoptr(Pattern) pattern = pattern_new(inside, NULL);
    g_auto(GStrv) suggestions = pattern_suggest(pattern, &binary, 1, 3);
    assert_int_equal(g_strv_length(suggestions), 1);
    assert_string_equal(suggestions[0], name);
}

static void test_stripped_without_unwinding_tables(void **state)
{
    g_autoptr(Binary) binary =
        build("cc -fno-asynchronous-unwind-tables plain.c other.c -o full; strip full");
    const uint64_t kernel = address_of("full", "kernel"), entry = address_of("full", "main");
    g_autofree char *kernel_name = g_strdup_printf("0x%" PRIx64, kernel);
    g_autofree char *main_name = g_strdup_printf("0x%" PRIx64, entry);
    g_autofree char *data = g_strdup_printf("0x%" PRIx64, address_of("full", "table"));
    assert_null(binary_function_at(binary, kernel));
    assert_matches(binary, kernel_name, kernel_name);
    assert_matches(binary, main_name, main_name);
    assert_matches(binary, kernel_name, kernel_name);
    assert_function(binary, kernel_name, kernel, entry - kernel);
    assert_matches(binary, data, "");
}

static void test_variables(void **state)
{
    g_autoptr(Binary) binary = build("gcc plain.c other.c");
    const uint64_t table = address_of("app", "table"), size = 100 * sizeof(int);
    uint64_t low, high;
    const Variable *variable = binary_variable_at(binary, table + size - 1, &low, &high);
    assert_string_equal(binary_variable_name(binary, variable), "table");
    assert_int_equal(low, table);
    assert_int_equal(high, table + size);
    variable = binary_variable_at(binary, address_of("app", "calls.0"), &low, &high);
    assert_string_equal(binary_variable_name(binary, variable), "calls");

    /* The symbol of per_thread, an offset of 0 with a size of 16 kB, must not cover the code. */
    const uint64_t code = address_of("app", "kernel");
    assert_null(binary_variable_at(binary, code, &low, &high));
    assert_in_range(code, low, high - 1);
    assert_non_null(binary_variable_at(binary, high, &low, &high));
    assert_null(binary_variable_at(binary, UINT64_MAX - 1, &low, &high));
    assert_int_equal(high, UINT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_kinds_of_executable),
        cmocka_unit_test(test_assembly_labels),
        cmocka_unit_test(test_stubs),
        cmocka_unit_test(test_stubs_of_lld),
        cmocka_unit_test(test_static_program),
        cmocka_unit_test(test_c_library),
        cmocka_unit_test(test_symbol_versions),
        cmocka_unit_test(test_stripped),
        cmocka_unit_test(test_stripped_without_unwinding_tables),
        cmocka_unit_test(test_variables),
    };
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
