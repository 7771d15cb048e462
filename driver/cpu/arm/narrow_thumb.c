#include "driver/cpu/arm/narrow_thumb.h"

#include "driver/cpu/arm/core.h"
#include "driver/cpu/arm/media.h"
#include "driver/cpu/ops/control.h"
#include "driver/cpu/ops/integer.h"

enum { ALWAYS = 14 };

/* The instruction is in the top half of the word. */
static uint32_t narrow(const Translator *t, uint32_t high, uint32_t low)
{
    return field(t, high + 16, low + 16);
}

static uint32_t low_register(const Translator *t, uint32_t low)
{
    return narrow(t, low + 2, low);
}

static bool sets_flags(const Translator *t)
{
    return !arm_is_in_it_block(t);
}

static bool shift(Translator *t)
{
    const Operand b =
        arm_shifted(t, low_register(t, 3), narrow(t, 12, 11), narrow(t, 10, 6), sets_flags(t));
    return arm_process(t, DATA_MOV, sets_flags(t), low_register(t, 0), X_ZERO, b);
}

static bool add_or_subtract(Translator *t)
{
    const Operand b =
        narrow(t, 10, 10) ? (Operand){X_ZERO, low_register(t, 6)} : (Operand){low_register(t, 6)};
    return arm_process(t, narrow(t, 9, 9) ? DATA_SUB : DATA_ADD, sets_flags(t), low_register(t, 0),
                       low_register(t, 3), b);
}

static bool process_constant(Translator *t)
{
    static const DataOpcode opcodes[] = {DATA_MOV, DATA_CMP, DATA_ADD, DATA_SUB};
    const DataOpcode opcode = opcodes[narrow(t, 12, 11)];
    return arm_process(t, opcode, sets_flags(t) || opcode == DATA_CMP, low_register(t, 8),
                       low_register(t, 8), (Operand){X_ZERO, narrow(t, 7, 0)});
}

static bool process_registers(Translator *t)
{
    enum { LSL = 2, ROR = 7, NEG = 9, MUL = 13 };
    static const DataOpcode opcodes[] = {DATA_AND, DATA_EOR, DATA_MOV, DATA_MOV,        DATA_MOV,
                                         DATA_ADC, DATA_SBC, DATA_MOV, DATA_TST,        DATA_RSB,
                                         DATA_CMP, DATA_CMN, DATA_ORR, [14] = DATA_BIC, DATA_MVN};
    const uint32_t code = narrow(t, 9, 6), d = low_register(t, 0), m = low_register(t, 3);
    const DataOpcode opcode = opcodes[code];
    const bool sets = sets_flags(t) || (opcode >= DATA_TST && opcode <= DATA_CMN);
    if (code == MUL)
        return arm_multiply(t, (ArmOperands){d, d, m, X_ZERO}, false, sets);
    if (code == NEG)
        return arm_process(t, opcode, sets, d, m, (Operand){X_ZERO});
    return arm_process(t, opcode, sets, d, d,
                       opcode == DATA_MOV
                           ? arm_shifted_by(t, d, code == ROR ? SHIFT_ROTATE : code - LSL, m, sets)
                           : (Operand){m});
}

static bool process_high_registers(Translator *t)
{
    static const DataOpcode opcodes[] = {DATA_ADD, DATA_CMP, DATA_MOV};
    const uint32_t code = narrow(t, 9, 8), d = 8 * narrow(t, 7, 7) + low_register(t, 0),
                   m = narrow(t, 6, 3);
    if (code == G_N_ELEMENTS(opcodes))
        return !low_register(t, 0) && arm_jump_register(t, m, narrow(t, 7, 7));
    return arm_process(t, opcodes[code], opcodes[code] == DATA_CMP, d, d,
                       (Operand){arm_read(t, m)});
}

static bool transfer_word(Translator *t)
{
    const bool is_literal = !narrow(t, 15, 15);
    return arm_transfer(t, &(Transfer){narrow(t, 11, 11),
                                       false,
                                       4,
                                       low_register(t, 8),
                                       0,
                                       is_literal ? PC : SP,
                                       {X_ZERO, 4 * narrow(t, 7, 0)}});
}

static bool transfer_indexed(Translator *t)
{
    static const uint8_t sizes[] = {4, 2, 1, 1, 4, 2, 1, 2};
    const uint32_t code = narrow(t, 11, 9);
    return arm_transfer(t, &(Transfer){code > 2,
                                       code % 4 == 3,
                                       sizes[code],
                                       low_register(t, 0),
                                       0,
                                       low_register(t, 3),
                                       {low_register(t, 6)}});
}

static bool transfer_offset(Translator *t)
{
    const uint32_t size = narrow(t, 15, 15) ? 2 : narrow(t, 12, 12) ? 1 : 4;
    return arm_transfer(t, &(Transfer){narrow(t, 11, 11),
                                       false,
                                       size,
                                       low_register(t, 0),
                                       0,
                                       low_register(t, 3),
                                       {X_ZERO, size * narrow(t, 10, 6)}});
}

static bool form_address(Translator *t)
{
    const Address address = arm_address(t, narrow(t, 11, 11) ? SP : PC, 4 * narrow(t, 7, 0));
    return append_immediate(t, op_add, low_register(t, 8), address.base, address.offset);
}

static bool move_stack(Translator *t)
{
    return append_immediate(t, narrow(t, 7, 7) ? op_subtract : op_add, SP, SP, 4 * narrow(t, 6, 0));
}

static bool branch_on_zero(Translator *t)
{
    const uint32_t target = arm_pc(t) + 2 * (narrow(t, 9, 9) << 5 | narrow(t, 7, 3));
    return !arm_is_in_it_block(t) &&
           append_branch(t, narrow(t, 11, 11) ? op_branch_unequal : op_branch_equal,
                         low_register(t, 0), X_ZERO, cpu_location(target, DECODE_THUMB));
}

static bool extend(Translator *t)
{
    return arm_extend(t, (ArmOperands){low_register(t, 0), X_ZERO, low_register(t, 3)},
                      narrow(t, 6, 6) ? 8 : 16, !narrow(t, 7, 7), 0);
}

static bool reverse(Translator *t)
{
    return narrow(t, 7, 6) != REVERSE_BITS &&
           arm_reverse(t, narrow(t, 7, 6), low_register(t, 0), low_register(t, 3));
}

static bool push_or_pop(Translator *t)
{
    const bool pops = narrow(t, 11, 11);
    const uint32_t list = narrow(t, 7, 0) | narrow(t, 8, 8) << (pops ? PC : LR);
    return arm_transfer_list(t, &(ListTransfer){pops, !pops, !pops, true, SP, list});
}

static bool transfer_list(Translator *t)
{
    const bool loads = narrow(t, 11, 11);
    const uint32_t base = low_register(t, 8), list = narrow(t, 7, 0);
    return arm_transfer_list(
        t, &(ListTransfer){loads, false, false, !(loads && list >> base & 1), base, list});
}

static bool hint(Translator *t)
{
    return arm_hint(narrow(t, 7, 4));
}

/* The modes of the instructions that follow say what an IT instruction does. */
static bool if_then(Translator *t)
{
    return !arm_is_in_it_block(t);
}

static bool branch(Translator *t)
{
    const uint32_t condition = narrow(t, 11, 8);
    return condition < ALWAYS && !arm_is_in_it_block(t) &&
           arm_branch(t, condition, 2 * signed_field(t, 23, 16));
}

static bool jump(Translator *t)
{
    return arm_branch(t, ALWAYS, 2 * signed_field(t, 26, 16));
}

static const Encoding encodings[] = {
    {"0001 1", add_or_subtract},
    {"000", shift},
    {"001", process_constant},
    {"0100 00", process_registers},
    {"0100 01", process_high_registers},
    {"0100 1", transfer_word},
    {"0101", transfer_indexed},
    {"011", transfer_offset},
    {"1000", transfer_offset},
    {"1001", transfer_word},
    {"1010", form_address},
    {"1011 0000", move_stack},
    {"1011 0010", extend},
    {"1011 n0i1", branch_on_zero},
    {"1011 l10", push_or_pop},
    {"1011 1010", reverse},
    {"1011 1111 xxxx 0000", hint},
    {"1011 1111", if_then},
    {"1100", transfer_list},
    {"1101", branch},
    {"1110 0", jump},
    {NULL},
};

bool arm_translate_narrow(Translator *t)
{
    return translate_by(t, encodings);
}
