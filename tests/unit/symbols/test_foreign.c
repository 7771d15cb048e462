/* Checks the PLT entries and unwinding rules of AArch64, Arm and RISC-V against objdump and
 * readelf. */
#include "tests/unit/symbols/fixture.h"

#include "driver/symbols/dwarf/unwind.h"
#include "driver/symbols/elf/contents.h"
#include "driver/symbols/elf/mapping_symbols.h"
#include "driver/symbols/functions/functions.h"

#include <string.h>

typedef struct {
    const char *triple, *compiler, *options;
    const char *fp; /* This is readelf's name for the frame pointer. */
} Build;

static const Build gnu_builds[] = {
    {"aarch64-linux-gnu", "gcc", "", "x29"},
    {"aarch64-linux-gnu", "gcc", "-mbranch-protection=standard -Wl,-z,force-bti,-z,pac-plt", "x29"},
    {"arm-linux-gnueabihf", "gcc", "-mthumb", "r7"},
    {"arm-linux-gnueabihf", "gcc", "-marm -Wl,--long-plt", "r11"},
    {"riscv64-linux-gnu", "gcc", "", "s0"},
    {"riscv64-linux-gnu", "gcc", "-march=rv32gc -mabi=ilp32", "s0"},
};

static const Build llvm_builds[] = {
    {"aarch64-linux-gnu", "clang", "", "x29"},
    {"arm-linux-gnueabihf", "clang", "-marm", "r11"},
    {"arm-linux-gnueabihf", "clang", "-mthumb -Wl,--section-start=.got.plt=0x10000000", "r7"},
    {"riscv64-linux-gnu", "clang", "-mno-relax", "s0"},
};

/* The function `fixed` makes these calls, in this order. */
static void check_stubs(Binary *binary, const Build *how)
{
    g_autofree char *listing =
        shell_output("%s-objdump -d --disassemble=fixed app | "
                     "sed -En 's/.*\\t(blx?|jalr?)\\t(.*[ ,])?([0-9a-f]+) <.*/\\3/p'",
                     how->triple);
    g_auto(GStrv) targets = g_strsplit(listing, "\n", -1);
    static const char *const names[] = {"imported@plt", "also_imported@plt", "indirect@plt"};
    assert_int_equal(g_strv_length(targets), G_N_ELEMENTS(names));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const uint64_t address = g_ascii_strtoull(targets[i], NULL, 16);
        const Function *stub = binary_function_at(binary, address);
        assert_non_null(stub);
        assert_string_equal(stub->symbol, names[i]);
        assert_ptr_equal(binary_function_at(binary, address + 8), stub);
        /* On Arm, an entry point for Thumb callers may come just before the stub. */
        assert_in_range(address - stub->address, 0, g_str_has_prefix(how->triple, "arm") ? 4 : 0);
    }
}

/* Returns each row of readelf's tables as "ADDRESS BASE CFA FP RETURN", with 0 for what is not
 * saved. */
static char *read_frame_rows(const Build *how)
{
    return shell_output(
        "readelf -wF app | awk -v fp=%s '"
        "function saved(name) { return substr($(name in at ? at[name] : 99), 2) + 0 }"
        "/ CIE| FDE/ { own = /FDE/; next }"
        "$1 == \"LOC\" { split(\"\", at); for (i = 3; i <= NF; i++) at[$i] = i; next }"
        "own && split($2, cfa, \"+\") == 2 {"
        "    print $1, cfa[1] == fp ? \"fp\" : \"sp\", cfa[2], saved(fp), saved(\"ra\") }'",
        how->fp);
}

static void check_rules(Binary *binary, const Build *how)
{
    g_autofree char *listing = read_frame_rows(how);
    assert_non_null(strstr(listing, " fp "));
    g_auto(GStrv) rows = g_strsplit(listing, "\n", -1);
    const bool is_second = strcmp(how->fp, "r7") == 0;
    for (char **row = rows; *row; row++) {
        char *expected;
        const UnwindRule rule = binary_unwind_rule(binary, g_ascii_strtoull(*row, &expected, 16));
        const bool from_fp = rule.kind == (is_second ? UNWIND_FROM_SECOND_FP : UNWIND_FROM_FP);
        assert_true(from_fp || rule.kind == UNWIND_FROM_SP);
        g_autofree char *actual =
            g_strdup_printf(" %s %d %d %d", from_fp ? "fp" : "sp", rule.offset,
                            is_second ? rule.saved_second_fp : rule.saved_fp, rule.saved_return);
        assert_string_equal(actual, expected);
    }
}

static void check_builds(const Build *builds, size_t count)
{
    for (const Build *how = builds; how < builds + count; how++) {
        char gcc[64];
        g_snprintf(gcc, sizeof gcc, "%s-gcc", how->triple);
        require_tool(gcc);
        g_autofree char *compiler =
            strcmp(how->compiler, "gcc") == 0
                ? g_strdup(gcc)
                : g_strconcat("clang -fuse-ld=lld --target=", how->triple, NULL);
        g_autofree char *command = g_strdup_printf("%s %s -O2 -g -fPIC -shared -nostdlib foreign.c",
                                                   compiler, how->options);
        g_autoptr(Binary) binary = build(command);
        check_stubs(binary, how);
        check_rules(binary, how);
    }
}

static void test_gnu_tools(void **state)
{
    check_builds(gnu_builds, G_N_ELEMENTS(gnu_builds));
}

static void test_llvm_tools(void **state)
{
    require_tool("clang");
    require_tool("ld.lld");
    check_builds(llvm_builds, G_N_ELEMENTS(llvm_builds));
}

/* The C library picks its memcpy at start-up, through a table that has no header. */
static void test_static_programs(void **state)
{
    static const char *const compilers[] = {"aarch64-linux-gnu-gcc", "arm-linux-gnueabihf-gcc"};
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        require_tool(compilers[i]);
        g_autofree char *command =
            g_strdup_printf("echo 'int main(void) {}' | %s -static -xc -", compilers[i]);
        g_autoptr(Binary) binary = build(command);
        size_t count, found = 0;
        const Function *functions = binary_functions(binary, &count);
        for (size_t k = 0; k < count; k++) {
            assert_true(functions[k].kind != FUNCTION_STUB || strchr(functions[k].symbol, '@'));
            found += strcmp(functions[k].symbol, "memcpy@plt") == 0;
        }
        assert_true(found > 0);
    }
}

static void test_marks(void **state)
{
    require_tool("arm-linux-gnueabihf-gcc");
    g_autoptr(Binary) binary = build(
        "echo '.global _start; _start: nop; .word 1, 2; .thumb; nop; .short 3; nop; .short 4' | "
        "arm-linux-gnueabihf-gcc -marm -nostdlib -static -xassembler -");
    const uint64_t start = address_of("app", "_start");
    assert_false(binary_is_thumb(binary, start));
    assert_int_equal(binary_skip_data(binary, start), start);
    assert_int_equal(binary_skip_data(binary, start + 4), start + 12);
    assert_true(binary_is_thumb(binary, start + 12));
    assert_int_equal(binary_skip_data(binary, start + 14), start + 16);
    assert_int_equal(binary_skip_data(binary, start + 18), UINT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_gnu_tools),
        cmocka_unit_test(test_llvm_tools),
        cmocka_unit_test(test_static_programs),
        cmocka_unit_test(test_marks),
    };
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
