/* The M profile has instructions of its own where others have the stack pointer or the pc as an
 * operand, so such encodings are left to QEMU. */
#include "driver/cpu/arm/wide_thumb.h"

#include "driver/cpu/arm/core.h"
#include "driver/cpu/arm/media.h"
#include "driver/cpu/arm/simd.h"
#include "driver/cpu/arm/vfp.h"
#include "driver/cpu/ops/arm_media.h"
#include "driver/cpu/ops/control.h"
#include "driver/cpu/ops/integer.h"

enum { ALWAYS = 14 };

static uint32_t rn(const Translator *t)
{
    return arm_register(t, 16);
}

static uint32_t rt(const Translator *t)
{
    return arm_register(t, 12);
}

static uint32_t rd(const Translator *t)
{
    return arm_register(t, 8);
}

static uint32_t rm(const Translator *t)
{
    return arm_register(t, 0);
}

static bool is_ordinary(uint32_t number)
{
    return number != SP && number != PC;
}

static ArmOperands operands(const Translator *t)
{
    return (ArmOperands){rd(t), unless_pc(rn(t)), rm(t), unless_pc(rt(t))};
}

static bool has_ordinary_operands(const Translator *t)
{
    return is_ordinary(rd(t)) && is_ordinary(rn(t)) && is_ordinary(rm(t));
}

static uint32_t amount(const Translator *t)
{
    return field(t, 14, 12) << 2 | field(t, 7, 6);
}

static uint32_t twelve_bits(const Translator *t)
{
    return (uint32_t)bit(t, 26) << 11 | field(t, 14, 12) << 8 | field(t, 7, 0);
}

static Operand modified_constant(Translator *t, bool carries)
{
    static const uint32_t spreads[] = {1, 0x00010001, 0x01000100, 0x01010101};
    const uint32_t code = twelve_bits(t), right = code >> 7;
    if (right < 8)
        return arm_constant(t, field(t, 7, 0) * spreads[code >> 8], false);
    return arm_constant(t, (0x80 | field(t, 6, 0)) << (32 - right), carries);
}

static bool process_data(Translator *t)
{
    /* The others are the opcodes if the destination is the pc, and if the first source is. 0 stands
     * for none. */
    static const struct {
        bool exists;
        DataOpcode opcode, comparison, move;
    } rules[16] = {{true, DATA_AND, DATA_TST},        {true, DATA_BIC},
                   {true, DATA_ORR, 0, DATA_MOV},     {true, DATA_ORN, 0, DATA_MVN},
                   {true, DATA_EOR, DATA_TEQ},        [8] = {true, DATA_ADD, DATA_CMN},
                   [10] = {true, DATA_ADC},           {true, DATA_SBC},
                   [13] = {true, DATA_SUB, DATA_CMP}, {true, DATA_RSB}};
    const __auto_type rule = &rules[field(t, 24, 21)];
    const bool sets_flags = bit(t, 20), is_constant = bit(t, 28);
    const DataOpcode opcode = rd(t) == PC   ? rule->comparison
                              : rn(t) == PC ? rule->move
                                            : rule->opcode;
    const bool has_pc = rd(t) == PC || rn(t) == PC, moves = opcode == DATA_MOV;
    if (!rule->exists || (has_pc && !opcode) || (rd(t) == PC && (!sets_flags || rn(t) == PC)) ||
        (!is_constant && (rm(t) == PC || (rm(t) == SP && (!moves || sets_flags)))))
        return false;
    const bool carries = sets_flags && arm_is_logical(opcode);
    const Operand b = is_constant ? modified_constant(t, carries)
                                  : arm_shifted(t, rm(t), field(t, 5, 4), amount(t), carries);
    return arm_process(t, opcode, sets_flags, rd(t), rn(t), b);
}

static bool add_constant(Translator *t)
{
    const Address sum =
        arm_address(t, rn(t), bit(t, 23) ? -(uint64_t)twelve_bits(t) : twelve_bits(t));
    return bit(t, 23) == bit(t, 21) && rd(t) != PC &&
           arm_process(t, DATA_ADD, false, rd(t), sum.base, (Operand){X_ZERO, sum.offset});
}

static bool move_half(Translator *t)
{
    const uint32_t value = rn(t) << 12 | twelve_bits(t);
    return bit(t, 23) ? arm_move_top(t, rd(t), value)
                      : is_ordinary(rd(t)) && append_constant(t, rd(t), value);
}

static bool saturate_or_bit_field(Translator *t)
{
    enum { EXTRACT = 2, INSERT };
    const uint32_t opcode = field(t, 22, 21), bits = field(t, 4, 0);
    const bool is_signed = !bit(t, 23);
    if (!is_ordinary(rd(t)) || rn(t) == SP)
        return false;
    if (opcode == INSERT)
        return is_signed && arm_insert_field(t, rd(t), unless_pc(rn(t)), amount(t), bits);
    if (rn(t) == PC)
        return false;
    if (opcode == EXTRACT)
        return arm_extract_field(t, rd(t), rn(t), amount(t), bits + 1, is_signed);
    if (opcode && !amount(t))
        return bits < 16 && arm_saturate_halves(t, rd(t), rn(t), bits, is_signed);
    return arm_saturate(t, rd(t), arm_shifted(t, rn(t), 2 * opcode, amount(t), false).number, bits,
                        is_signed);
}

static bool pack(Translator *t)
{
    return has_ordinary_operands(t) && arm_pack(t, operands(t), bit(t, 5), amount(t));
}

static bool shift_by_register(Translator *t)
{
    return has_ordinary_operands(t) &&
           arm_process(t, DATA_MOV, bit(t, 20), rd(t), X_ZERO,
                       arm_shifted_by(t, rn(t), field(t, 22, 21), rm(t), bit(t, 20)));
}

static bool extend(Translator *t)
{
    static const uint8_t bits[] = {16, 0, 8};
    const uint32_t form = field(t, 22, 21);
    return form < 3 && is_ordinary(rd(t)) && is_ordinary(rm(t)) &&
           arm_extend(t, operands(t), bits[form], !bit(t, 20), field(t, 5, 4));
}

static bool parallel(Translator *t)
{
    static const uint8_t forms[] = {4, 0, 1, 5, 7, 3, 2, 5};
    return has_ordinary_operands(t) && field(t, 5, 4) < 3 &&
           arm_parallel(t, operands(t), forms[field(t, 22, 20)],
                        field(t, 5, 4) * PARALLEL_SATURATES | (bit(t, 6) ? 0 : PARALLEL_SIGNED));
}

static bool miscellaneous(Translator *t)
{
    enum { SATURATING, REVERSING, SELECTING };
    const uint32_t group = field(t, 21, 20), opcode = field(t, 5, 4);
    if (!has_ordinary_operands(t) || (group % 2 && rn(t) != rm(t)))
        return false;
    if (group == SATURATING)
        return arm_saturating_sum(t, operands(t), bit(t, 5), bit(t, 4));
    if (group == REVERSING)
        return arm_reverse(t, opcode, rd(t), rm(t));
    return !opcode && (group == SELECTING ? arm_select_bytes(t, operands(t))
                                          : !!append(t, op_leading_zeros, rd(t), rm(t), X_ZERO));
}

static bool multiply(Translator *t)
{
    enum { WORDS, HALVES, DUAL, WORD_BY_HALF, DUAL_DIFFERENCE, TOP, TOP_DIFFERENCE };
    const ArmOperands r = operands(t);
    const uint32_t opcode = field(t, 22, 20);
    const bool low = bit(t, 4);
    if (!has_ordinary_operands(t) || (bit(t, 5) && opcode != HALVES))
        return false;
    switch (opcode) {
    case WORDS:
        return !(low && r.c == X_ZERO) && arm_multiply(t, r, low, false);
    case HALVES:
        return arm_multiply_halves(t, r, bit(t, 5), low, false);
    case DUAL:
    case DUAL_DIFFERENCE:
        return arm_multiply_dual(t, r, low, opcode == DUAL_DIFFERENCE, false);
    case WORD_BY_HALF:
        return arm_multiply_word_by_half(t, r, low);
    case TOP ... TOP_DIFFERENCE:
        return (opcode == TOP || r.c != X_ZERO) && arm_multiply_top(t, r, opcode != TOP, low);
    default:
        return !low && arm_sum_of_differences(t, r);
    }
}

static bool multiply_long(Translator *t)
{
    enum { SMLAL = 4, SMLSLD, UMLAL };
    const ArmOperands r = operands(t);
    const uint32_t opcode = field(t, 22, 20), form = field(t, 7, 4);
    if (!has_ordinary_operands(t) || rt(t) == SP)
        return false;
    if (rt(t) == PC)
        return form == 15 && (opcode == 1 || opcode == 3) && arm_divide(t, r, opcode == 1);
    if (form == 0)
        return opcode % 2 == 0 && arm_multiply_long(t, r, !bit(t, 21), bit(t, 22));
    if (opcode == SMLAL && form / 4 == 2)
        return arm_multiply_halves(t, r, bit(t, 5), bit(t, 4), true);
    if (opcode / 2 == 2 && form / 2 == 6)
        return arm_multiply_dual(t, r, bit(t, 4), opcode == SMLSLD, true);
    return opcode == UMLAL && form == 6 && arm_multiply_add_add(t, r);
}

static bool transfer_one(Translator *t)
{
    const uint32_t mode = field(t, 11, 8);
    Transfer transfer = {bit(t, 20), bit(t, 24), 1U << field(t, 22, 21),   rt(t),
                         0,          rn(t),      {X_ZERO, field(t, 11, 0)}};
    if (transfer.size == 8 || (transfer.is_signed && (!transfer.loads || transfer.size == 4)) ||
        (!transfer.loads && (rn(t) == PC || rt(t) == PC)))
        return false;
    if (bit(t, 23) || rn(t) == PC) {
        transfer.subtracts = !bit(t, 23);
    } else if (field(t, 11, 6) == 0 && is_ordinary(rm(t))) {
        transfer.offset = (Operand){rm(t)};
        transfer.shift = field(t, 5, 4);
    } else if (mode == 12 || (mode > 8 && mode % 2)) {
        transfer.offset.constant = field(t, 7, 0);
        transfer.subtracts = !bit(t, 9);
        transfer.is_after = !bit(t, 10);
        transfer.writes_back = bit(t, 8);
    } else {
        return false;
    }
    const bool preloads = rt(t) == PC && transfer.size == 1 && !transfer.writes_back;
    return preloads || arm_transfer(t, &transfer);
}

static bool transfer_two(Translator *t)
{
    return is_ordinary(rt(t)) && is_ordinary(rd(t)) && (bit(t, 20) || rn(t) != PC) &&
           arm_transfer(t, &(Transfer){bit(t, 20),
                                       false,
                                       8,
                                       rt(t),
                                       rd(t),
                                       rn(t),
                                       {X_ZERO, 4 * field(t, 7, 0)},
                                       0,
                                       !bit(t, 23),
                                       !bit(t, 24),
                                       bit(t, 21)});
}

static bool transfer_list(Translator *t)
{
    const uint32_t list = field(t, 15, 0);
    const bool descends = bit(t, 24);
    return descends != bit(t, 23) && !(bit(t, 21) && bit(t, rn(t))) && bits_count(list) > 1 &&
           !bit(t, SP) && (bit(t, 20) || !bit(t, PC)) &&
           arm_transfer_list(
               t, &(ListTransfer){bit(t, 20), descends, descends, bit(t, 21), rn(t), list});
}

static bool exclusive_word(Translator *t)
{
    return (!bit(t, 20) || rd(t) == PC) &&
           arm_exclusive(t, bit(t, 20), &(ExclusiveAccess){rn(t), 4 * field(t, 7, 0), 4, rt(t)},
                         rd(t));
}

static bool synchronise(Translator *t)
{
    const bool loads = bit(t, 20), is_ordered = bit(t, 7), is_exclusive = bit(t, 6),
               is_pair = field(t, 5, 4) == 3;
    const uint32_t size = is_pair ? 4 : 1U << field(t, 5, 4);
    if ((!is_pair && rd(t) != PC) || ((loads || !is_exclusive) && rm(t) != PC))
        return false;
    if (!is_exclusive)
        return is_ordered && !is_pair && arm_ordered(t, loads, rt(t), rn(t), size);
    t->features |= is_ordered ? FEATURE_ACQUIRE : 0;
    return (is_ordered || field(t, 5, 4) != 2) &&
           arm_exclusive(t, loads, &(ExclusiveAccess){rn(t), 0, size, rt(t), rd(t), is_pair},
                         rm(t));
}

static bool table_branch(Translator *t)
{
    append_load(t, T0, (Address){arm_read(t, rn(t)), rm(t), 0, bit(t, 4)}, 1U + bit(t, 4), false);
    append(t, op_add, T0, T0, T0)->constant = arm_pc(t);
    return append_immediate(t, op_jump, X_SINK, T0, cpu_location(0, DECODE_THUMB)) &&
           is_ordinary(rm(t));
}

static bool jump(Translator *t)
{
    const uint32_t high = (uint32_t)(bit(t, 13) == bit(t, 26)) << 1 | (bit(t, 11) == bit(t, 26));
    const uint64_t offset =
        2 * (signed_field(t, 26, 26) << 23 | high << 21 | field(t, 25, 16) << 11 | field(t, 10, 0));
    if (!bit(t, 14))
        return arm_branch(t, ALWAYS, offset);
    return (bit(t, 12) || !bit(t, 0)) && arm_call(t, offset, !bit(t, 12));
}

static bool branch(Translator *t)
{
    const uint32_t high = (uint32_t)bit(t, 11) << 7 | (uint32_t)bit(t, 13) << 6 | field(t, 21, 16);
    return field(t, 25, 22) < ALWAYS && !arm_is_in_it_block(t) &&
           arm_branch(t, field(t, 25, 22),
                      2 * (signed_field(t, 26, 26) << 19 | high << 11 | field(t, 10, 0)));
}

static uint64_t loop_target(const Translator *t, bool is_backwards)
{
    const uint32_t distance = field(t, 10, 1) << 2 | (uint32_t)bit(t, 11) << 1;
    return cpu_location(is_backwards ? arm_pc(t) - distance : arm_pc(t) + distance, DECODE_THUMB);
}

/* This is dls, or wls, which skips a loop that has no turns. */
static bool start_loop(Translator *t)
{
    if (bit(t, 13)) {
        append_move(t, LR, rn(t));
    } else {
        append_move(t, T0, rn(t));
        append(t, op_replace_equal, LR, T0, X_ZERO)->c = LR;
        append_branch(t, op_branch_equal, T0, X_ZERO, loop_target(t, false));
    }
    return t->model.is_m_profile && is_ordinary(rn(t)) && !arm_is_in_it_block(t);
}

static bool end_loop(Translator *t)
{
    append_immediate(t, op_less, T0, LR, 2);
    append(t, op_add, LR, LR, T0)->constant = UINT64_MAX;
    append_branch(t, op_branch_equal, T0, X_ZERO, loop_target(t, true));
    return t->model.is_m_profile && !arm_is_in_it_block(t);
}

static bool conditional_select(Translator *t)
{
    const uint32_t b = bit(t, 13) ? append_immediate(t, op_xor, T0, unless_pc(rm(t)), UINT32_MAX)->d
                                  : unless_pc(rm(t));
    Op *op = append(t, op_select, rd(t), unless_pc(rn(t)), b);
    op->constant = bit(t, 12);
    op->flags = condition_of_code(field(t, 7, 4));
    return t->model.is_m_profile && is_ordinary(rd(t)) && rn(t) != SP && rm(t) != SP &&
           field(t, 7, 4) < ALWAYS;
}

static bool hint(Translator *t)
{
    return arm_hint(field(t, 7, 0));
}

static bool simd(Translator *t)
{
    const uint32_t top = bit(t, 26) ? 0xf2U + bit(t, 28) : 0xf4;
    t->word = top << 24 | field(t, 23, 0);
    return arm_translate_simd(t);
}

static const Encoding encodings[] = {
    {"1111 0000 0100 nnnn 1110 0000 0000 0001", start_loop, FEATURE_ARMV8_1_M},
    {"1111 0000 0100 nnnn 1100 iiii iiii iii1", start_loop, FEATURE_ARMV8_1_M},
    {"1111 0000 0000 1111 1100 iiii iiii iii1", end_loop, FEATURE_ARMV8_1_M},
    {"1110 1010 0101 nnnn 10", conditional_select, FEATURE_ARMV8_1_M},
    {"1111 0sii iiii iiii 11", jump},
    {"1111 0sii iiii iiii 10j1", jump},
    {"1111 0011 1010 1111 1000 0000", hint},
    {"1111 0011 1011 1111 1000 1111", arm_barrier},
    {"1111 0scc ccii iiii 10j0", branch},
    {"111u 1111", simd},
    {"1111 1001 xxx0", simd},
    {"111x 11", arm_translate_coprocessor},
    {"1110 100x x0", transfer_list, FEATURE_THUMB2},
    {"1110 1000 010l", exclusive_word},
    {"1110 1000 1101 nnnn 1111 0000 000h", table_branch},
    {"1110 1000 110l", synchronise},
    {"1110 100p u1", transfer_two, FEATURE_THUMB2},
    {"1110 1010 1100 nnnn 0iii dddd iit0", pack},
    {"1110 101o ooos nnnn 0", process_data, FEATURE_THUMB2},
    {"1111 0i0o ooos nnnn 0", process_data, FEATURE_THUMB2},
    {"1111 0i10 s0s0 nnnn 0", add_constant, FEATURE_THUMB2},
    {"1111 0i10 t100 iiii 0", move_half},
    {"1111 0011 uoo0 nnnn 0iii dddd ii0", saturate_or_bit_field, FEATURE_THUMB2},
    {"1111 100", transfer_one, FEATURE_THUMB2},
    {"1111 1010 0kks nnnn 1111 dddd 0000", shift_by_register, FEATURE_THUMB2},
    {"1111 1010 0oou nnnn 1111 dddd 10rr", extend, FEATURE_THUMB2},
    {"1111 1010 1ooo nnnn 1111 dddd 0", parallel},
    {"1111 1010 10oo nnnn 1111 dddd 10", miscellaneous, FEATURE_THUMB2},
    {"1111 1011 0ooo nnnn aaaa dddd 00", multiply, FEATURE_THUMB2},
    {"1111 1011 1", multiply_long, FEATURE_THUMB2},
    {NULL},
};

bool arm_translate_wide(Translator *t)
{
    return translate_by(t, encodings);
}
