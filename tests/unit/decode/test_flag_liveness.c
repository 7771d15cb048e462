#include "driver/decode/flag_liveness.h"
#include "tests/unit/decode/support.h"

#define ARE_DEAD(bytes) are_dead(*state, (const uint8_t *)(bytes), sizeof(bytes) - 1)
#define CMP "\x48\x39\xc8"
#define MOV "\x48\x89\xc8"

static bool are_dead(Decoder *decoder, const uint8_t *bytes, size_t size)
{
    FlagLiveness liveness = FLAGS_UNDECIDED;
    Instruction instruction;
    for (size_t at = 0; at < size && liveness == FLAGS_UNDECIDED; at += instruction.length) {
        decoder_decode(decoder, bytes + at, size - at, CODE_ADDRESS, &instruction);
        liveness = flag_liveness(&instruction, decoder_convention(decoder));
    }
    return liveness == FLAGS_DEAD;
}

static void flags_are_dead_before_a_comparison(void **state)
{
    assert_true(ARE_DEAD(CMP));
    assert_true(ARE_DEAD(MOV MOV CMP));
    assert_true(ARE_DEAD("\x48\xff\xc0" CMP)); /* inc rax */
}

static void flags_are_live_before_anything_that_may_read_them(void **state)
{
    assert_false(ARE_DEAD("\x48\x11\xc8" CMP));     /* adc rax, rcx */
    assert_false(ARE_DEAD("\x48\x0f\x44\xc1" CMP)); /* cmove rax, rcx */
    assert_false(ARE_DEAD("\x0f\x94\xc0" CMP));     /* sete al */
    assert_false(ARE_DEAD("\x9c" CMP));             /* pushf */
    assert_false(ARE_DEAD("\x9f" CMP));             /* lahf */
    assert_false(ARE_DEAD("\xda\xc9" CMP));         /* fcmove st0, st1 */
    assert_false(ARE_DEAD("\x0f\x05" CMP));         /* syscall, which copies them to r11 */
}

static void flags_are_live_where_the_code_may_go_elsewhere(void **state)
{
    assert_false(ARE_DEAD("\xeb\x10" CMP));                 /* jmp */
    assert_false(ARE_DEAD("\xe3\x10" CMP));                 /* jrcxz */
    assert_false(ARE_DEAD("\xff\xd0" CMP));                 /* call rax */
    assert_false(ARE_DEAD("\xc3" CMP));                     /* ret */
    assert_false(ARE_DEAD("\xcc" CMP));                     /* int3 */
    assert_false(ARE_DEAD("\xc7\xf8\x10\x00\x00\x00" CMP)); /* xbegin */
    assert_false(ARE_DEAD(MOV "\x48\x39"));                 /* The bytes end in a comparison. */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_are_dead_before_a_comparison),
        cmocka_unit_test(flags_are_live_before_anything_that_may_read_them),
        cmocka_unit_test(flags_are_live_where_the_code_may_go_elsewhere),
    };
    return cmocka_run_group_tests(tests, open_decoder, close_decoder);
}
