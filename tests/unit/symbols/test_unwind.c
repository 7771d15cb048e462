/* Checks unwinding rules against the directives in labels.s and readelf's reading of GCC's. */
#include "tests/unit/symbols/fixture.h"

#include "driver/symbols/dwarf/unwind.h"

static void assert_rule(Binary *binary, uint64_t address, UnwindRule expected)
{
    const UnwindRule rule = binary_unwind_rule(binary, address);
    assert_int_equal(rule.kind, expected.kind);
    assert_int_equal(rule.offset, expected.offset);
    assert_int_equal(rule.saved_fp, expected.saved_fp);
}

static void test_common_frame(void **state)
{
    g_autoptr(Binary) binary = build("cc labels.s");
    const uint64_t start = address_of("app", "main");
    assert_rule(binary, start, (UnwindRule){UNWIND_FROM_SP, 8, 0});
    assert_rule(binary, start + 1, (UnwindRule){UNWIND_FROM_SP, 16, -16});
    assert_rule(binary, start + 3, (UnwindRule){UNWIND_FROM_SP, 16, -16});
    assert_rule(binary, start + 4, (UnwindRule){UNWIND_FROM_FP, 16, -16});
    assert_rule(binary, start + 5, (UnwindRule){UNWIND_FROM_SP, 8, 0});
}

static void test_frames_that_stop(void **state)
{
    g_autoptr(Binary) binary = build("cc labels.s");
    static const char *const symbols[] = {"signal_frame", "other_register", "bare"};
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
        assert_rule(binary, address_of("app", symbols[i]), (UnwindRule){.kind = UNWIND_STOP});
    /* At the call in _start, the return address is undefined. */
    const uint64_t outermost = address_of("app", "_start") + size_of("app", "_start") - 2;
    assert_rule(binary, outermost, (UnwindRule){.kind = UNWIND_STOP});
    assert_rule(binary, 0, (UnwindRule){.kind = UNWIND_STOP});
}

static void test_realigned_stack(void **state)
{
    g_autoptr(Binary) binary = build("gcc -O2 realigned.c");
    g_autofree char *text = shell_output(
        "readelf -wf app | sed -n 's/.*def_cfa_expression (DW_OP_breg6 (rbp): \\(.*\\);.*/\\1/p'");
    const int32_t offset = (int32_t)g_ascii_strtoll(text, NULL, 10);
    assert_true(offset < 0);
    assert_rule(binary, address_of("app", "in_body"), (UnwindRule){UNWIND_THROUGH_FP, offset, 0});
}

static void test_debug_frame(void **state)
{
    g_autoptr(Binary) binary = build("cc -g -O0 -fno-asynchronous-unwind-tables plain.c other.c");
    assert_rule(binary, address_of("app", "kernel"), (UnwindRule){UNWIND_FROM_SP, 8, 0});
    assert_rule(binary, address_of("app", "in_inner"), (UnwindRule){UNWIND_FROM_FP, 16, -16});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_common_frame),
        cmocka_unit_test(test_frames_that_stop),
        cmocka_unit_test(test_realigned_stack),
        cmocka_unit_test(test_debug_frame),
    };
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
