/* Reads what the emitter writes back with the decoder. */
#include <setjmp.h>
#include <stdarg.h>

#include "driver/decode/decoder.h"
#include "driver/engine/fast/translation/emit.h"

#include <cmocka.h>

enum { ADDRESS = 0x400000 };

static Instruction decode(Decoder *decoder, const uint8_t *bytes, const Emitter *out)
{
    Instruction instruction;
    decoder_decode(decoder, bytes, INSTRUCTION_MAX_BYTES, ADDRESS, &instruction);
    assert_int_equal(instruction.length, out->address - ADDRESS);
    return instruction;
}

static void assert_load(Decoder *decoder, uint8_t to, MemoryRef from)
{
    uint8_t bytes[INSTRUCTION_MAX_BYTES] = {0};
    Emitter out = {ADDRESS, bytes};
    emit_load(&out, to, from, 8);
    const Instruction load = decode(decoder, bytes, &out);
    const MemoryOperand *operand = &load.operands[0];
    assert_int_equal(load.writes, REGISTER_BIT(to));
    assert_int_equal(operand->base, from.base);
    assert_int_equal(operand->index, from.index);
    assert_true(from.index == REGISTER_NONE || operand->scale == from.scale);
    assert_int_equal(operand->segment, from.segment);
    assert_int_equal(operand->displacement, from.displacement);
}

/* The encoding has exceptions for rsp, rbp, r12 and r13, and for a missing base or index. */
static void every_base_and_index_is_encoded(void **state)
{
    static const int64_t displacements[] = {0, 127, 128, -128, -129, INT32_MIN};
    static const uint8_t segments[] = {REGISTER_NONE, X86_FS_BASE, X86_GS_BASE};
    g_autoptr(Decoder) decoder = decoder_new("x86-64", NULL);
    uint32_t turn = 0;
    for (int base = 0; base <= X86_R15 + 1; base++)
        for (int index = 0; index <= X86_R15; index++)
            for (size_t i = 0; i < G_N_ELEMENTS(displacements); i++, turn++)
                assert_load(decoder, turn % 16,
                            (MemoryRef){base > X86_R15 ? REGISTER_NONE : base,
                                        index == X86_RSP ? REGISTER_NONE : index, 1 << turn / 5 % 4,
                                        segments[turn / 7 % 3], displacements[i]});
}

static void jumps_reach_their_targets(void **state)
{
    g_autoptr(Decoder) decoder = decoder_new("x86-64", NULL);
    uint8_t bytes[INSTRUCTION_MAX_BYTES] = {0};
    for (int opcode = X86_JCC; opcode < X86_JCC + 16; opcode++) {
        Emitter out = {ADDRESS, bytes};
        jump_aim(emit_branch(&out, opcode, 0), ADDRESS - 0x12345);
        const Instruction branch = decode(decoder, bytes, &out);
        assert_int_equal(x86_branch_opcode(&branch), opcode);
        assert_int_equal(branch.target, -0x12345);
    }
    Emitter out = {ADDRESS, bytes};
    emit_branch(&out, X86_JRCXZ, ADDRESS + 2 + 127);
    assert_int_equal(decode(decoder, bytes, &out).target, 2 + 127);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_base_and_index_is_encoded),
        cmocka_unit_test(jumps_reach_their_targets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
