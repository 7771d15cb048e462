#include "driver/cpu/arm/a32.h"

#include "driver/cpu/arm/core.h"
#include "driver/cpu/arm/media.h"
#include "driver/cpu/arm/simd.h"
#include "driver/cpu/arm/vfp.h"
#include "driver/cpu/ops/arm_media.h"
#include "driver/cpu/ops/integer.h"

static uint32_t rn(const Translator *t)
{
    return arm_register(t, 16);
}

static uint32_t rd(const Translator *t)
{
    return arm_register(t, 12);
}

static uint32_t rs(const Translator *t)
{
    return arm_register(t, 8);
}

static uint32_t rm(const Translator *t)
{
    return arm_register(t, 0);
}

static bool process_data(Translator *t)
{
    const DataOpcode opcode = field(t, 24, 21);
    const bool sets_flags = bit(t, 20), carries = sets_flags && arm_is_logical(opcode);
    const bool compares = opcode / 4 == 2, moves = opcode == DATA_MOV || opcode == DATA_MVN;
    const bool has_pc = rd(t) == PC || rn(t) == PC || rm(t) == PC || rs(t) == PC;
    if ((compares && (!sets_flags || rd(t))) || (moves && rn(t)) ||
        (!bit(t, 25) && bit(t, 4) && has_pc))
        return false;
    const uint32_t right = 2 * field(t, 11, 8), byte = field(t, 7, 0);
    const Operand b =
        bit(t, 25)  ? arm_constant(t, byte >> right | byte << (32 - right) % 32, carries && right)
        : bit(t, 4) ? arm_shifted_by(t, rm(t), field(t, 6, 5), rs(t), carries)
                    : arm_shifted(t, rm(t), field(t, 6, 5), field(t, 11, 7), carries);
    return arm_process(t, opcode, sets_flags, rd(t), rn(t), b);
}

static bool move_half(Translator *t)
{
    const uint32_t value = rn(t) << 12 | field(t, 11, 0);
    return bit(t, 22) ? arm_move_top(t, rd(t), value)
                      : rd(t) != PC && append_constant(t, rd(t), value);
}

static bool hint(Translator *t)
{
    return arm_hint(field(t, 7, 0));
}

static bool preload(Translator *t)
{
    return true;
}

static bool jump_register(Translator *t)
{
    return arm_jump_register(t, rm(t), bit(t, 5));
}

static bool branch(Translator *t)
{
    const uint64_t offset = 4 * signed_field(t, 23, 0);
    if (field(t, 31, 28) == 15)
        return arm_call(t, offset + 2 * bit(t, 24), true);
    return bit(t, 24) ? arm_call(t, offset, false) : arm_branch(t, field(t, 31, 28), offset);
}

/* A multiplication has its registers in other places than other instructions. */
static ArmOperands factors(const Translator *t)
{
    return (ArmOperands){rn(t), rm(t), rs(t), rd(t)};
}

static bool multiply(Translator *t)
{
    enum { MUL, MLA, UMAAL, MLS };
    ArmOperands r = factors(t);
    const uint32_t opcode = field(t, 23, 21);
    if (MAX(MAX(r.d, r.c), MAX(r.a, r.b)) == PC || (bit(t, 20) && opcode > MLA) ||
        (opcode == MUL && r.c))
        return false;
    r.c = opcode == MUL ? X_ZERO : r.c;
    if (opcode > MLS)
        return arm_multiply_long(t, r, bit(t, 22), bit(t, 21));
    return opcode == UMAAL ? arm_multiply_add_add(t, r)
                           : arm_multiply(t, r, opcode == MLS, bit(t, 20));
}

static bool multiply_halves(Translator *t)
{
    ArmOperands r = factors(t);
    const uint32_t opcode = field(t, 22, 21);
    const bool accumulates = opcode % 2 == 0 || (opcode == 1 && !bit(t, 5));
    if (MAX(MAX(r.d, r.c), MAX(r.a, r.b)) == PC || (!accumulates && r.c))
        return false;
    r.c = accumulates ? r.c : X_ZERO;
    return opcode == 1 ? arm_multiply_word_by_half(t, r, bit(t, 6))
                       : arm_multiply_halves(t, r, bit(t, 5), bit(t, 6), opcode == 2);
}

static bool multiply_signed(Translator *t)
{
    enum { DUAL, SDIV, UDIV = 3, DUAL_LONG, TOP, DIFFERENCES = 8 };
    ArmOperands r = factors(t);
    const uint32_t opcode = field(t, 23, 20), form = field(t, 7, 5);
    r.c = unless_pc(r.c);
    if (MAX(r.d, MAX(r.a, r.b)) == PC)
        return false;
    if (opcode == DUAL || (opcode == DUAL_LONG && r.c != X_ZERO))
        return form < 4 && arm_multiply_dual(t, r, bit(t, 5), bit(t, 6), opcode == DUAL_LONG);
    if (opcode == TOP)
        return (form < 2 || (form > 5 && r.c != X_ZERO)) &&
               arm_multiply_top(t, r, bit(t, 7), bit(t, 5));
    if (opcode == DIFFERENCES)
        return form == 0 && arm_sum_of_differences(t, r);
    return (opcode == SDIV || opcode == UDIV) && form == 0 && r.c == X_ZERO &&
           arm_divide(t, r, opcode == SDIV);
}

static ArmOperands operands(const Translator *t)
{
    return (ArmOperands){rd(t), unless_pc(rn(t)), rm(t)};
}

static bool count_zeros(Translator *t)
{
    return append(t, op_leading_zeros, rd(t), rm(t), X_ZERO);
}

static bool saturating_sum(Translator *t)
{
    return rn(t) != PC && arm_saturating_sum(t, operands(t), bit(t, 21), bit(t, 22));
}

static bool parallel(Translator *t)
{
    static const uint32_t modes[] = {0, 0, PARALLEL_SATURATES, PARALLEL_HALVES};
    return field(t, 21, 20) && rn(t) != PC &&
           arm_parallel(t, operands(t), field(t, 7, 5),
                        modes[field(t, 21, 20)] | (bit(t, 22) ? 0 : PARALLEL_SIGNED));
}

static bool pack(Translator *t)
{
    return rn(t) != PC && arm_pack(t, operands(t), bit(t, 6), field(t, 11, 7));
}

static bool select_bytes(Translator *t)
{
    return rn(t) != PC && arm_select_bytes(t, operands(t));
}

static bool saturate(Translator *t)
{
    const Operand a = arm_shifted(t, rm(t), field(t, 6, 5), field(t, 11, 7), false);
    return arm_saturate(t, rd(t), a.number, field(t, 20, 16), !bit(t, 22));
}

static bool saturate_halves(Translator *t)
{
    return arm_saturate_halves(t, rd(t), rm(t), field(t, 19, 16), !bit(t, 22));
}

static bool extend(Translator *t)
{
    const uint32_t form = field(t, 21, 20);
    return form != 1 &&
           arm_extend(t, operands(t), form ? 2U << form : 0, !bit(t, 22), field(t, 11, 10));
}

static bool reverse(Translator *t)
{
    return arm_reverse(t, 2 * bit(t, 22) + bit(t, 7), rd(t), rm(t));
}

static bool extract_field(Translator *t)
{
    return arm_extract_field(t, rd(t), rm(t), field(t, 11, 7), field(t, 20, 16) + 1, !bit(t, 22));
}

static bool insert_field(Translator *t)
{
    return rd(t) != PC &&
           arm_insert_field(t, rd(t), unless_pc(rm(t)), field(t, 11, 7), field(t, 20, 16));
}

static bool media(Translator *t)
{
    static const Encoding encodings[] = {
        {"cccc 0001 0110 1111 dddd 1111 0001", count_zeros},
        {"cccc 0001 0oo0 nnnn dddd 0000 0101", saturating_sum},
        {"cccc 0110 0uoo nnnn dddd 1111", parallel},
        {"cccc 0110 1000 nnnn dddd iiii it01", pack},
        {"cccc 0110 1000 nnnn dddd 1111 1011", select_bytes},
        {"cccc 0110 1u1w wwww dddd iiii is01", saturate},
        {"cccc 0110 1u10 wwww dddd 1111 0011", saturate_halves},
        {"cccc 0110 1uoo nnnn dddd rr00 0111", extend},
        {"cccc 0110 1o11 1111 dddd 1111 o011", reverse},
        {"cccc 0111 1u1w wwww dddd llll l101", extract_field},
        {NULL},
    };
    return rd(t) != PC && rm(t) != PC && translate_by(t, encodings);
}

/* Accesses as if without privilege are left to QEMU. */
static bool finish_transfer(Translator *t, Transfer *transfer)
{
    transfer->first = rd(t);
    transfer->second = rd(t) + 1;
    transfer->base = rn(t);
    transfer->subtracts = !bit(t, 23);
    transfer->is_after = !bit(t, 24);
    transfer->writes_back = transfer->is_after || bit(t, 21);
    return !(transfer->is_after && bit(t, 21)) && arm_transfer(t, transfer);
}

static bool transfer_word_or_byte(Translator *t)
{
    Transfer transfer = {bit(t, 20), .size = bit(t, 22) ? 1 : 4,
                         .offset = {X_ZERO, field(t, 11, 0)}};
    if (bit(t, 25) && field(t, 6, 5) == SHIFT_LEFT) {
        transfer.offset = (Operand){rm(t)};
        transfer.shift = field(t, 11, 7);
    } else if (bit(t, 25)) {
        transfer.offset = arm_shifted(t, rm(t), field(t, 6, 5), field(t, 11, 7), false);
    }
    return !(bit(t, 25) && rm(t) == PC) && finish_transfer(t, &transfer);
}

static bool transfer_other(Translator *t)
{
    const bool is_pair = !bit(t, 20) && bit(t, 6);
    Transfer transfer = {is_pair ? !bit(t, 5) : bit(t, 20), !is_pair && bit(t, 6),
                         is_pair ? 8 : 1U + bit(t, 5)};
    transfer.offset = bit(t, 22) ? (Operand){X_ZERO, rs(t) << 4 | rm(t)} : (Operand){rm(t)};
    return field(t, 6, 5) && (bit(t, 22) || (!rs(t) && rm(t) != PC)) && !(is_pair && rd(t) % 2) &&
           finish_transfer(t, &transfer);
}

static bool transfer_list(Translator *t)
{
    return arm_transfer_list(t, &(ListTransfer){bit(t, 20), !bit(t, 23), bit(t, 24), bit(t, 21),
                                                rn(t), field(t, 15, 0)});
}

static bool synchronise(Translator *t)
{
    enum { ORDERED, ORDERED_EXCLUSIVE = 2 };
    static const uint8_t sizes[] = {4, 4, 1, 2};
    const bool loads = bit(t, 20), is_pair = field(t, 22, 21) == 1;
    const uint32_t size = sizes[field(t, 22, 21)], first = loads ? rd(t) : rm(t),
                   kind = field(t, 9, 8);
    if (loads && rm(t) != PC)
        return false;
    if (kind == ORDERED)
        return !is_pair && (loads || rd(t) == PC) && arm_ordered(t, loads, first, rn(t), size);
    t->features |= kind == ORDERED_EXCLUSIVE ? FEATURE_ACQUIRE : 0;
    return kind >= ORDERED_EXCLUSIVE && !(is_pair && first % 2) &&
           arm_exclusive(t, loads, &(ExclusiveAccess){rn(t), 0, size, first, first + 1, is_pair},
                         rd(t));
}

static const Encoding encodings[] = {
    {"1111 001", arm_translate_simd},
    {"1111 0100 xxx0", arm_translate_simd},
    {"1111 0101 0111 1111 1111 0000", arm_barrier},
    {"1111 0101 ur01 nnnn 1111", preload},
    {"1111 0111 ur01 nnnn 1111 iiii iss0", preload},
    {"cccc 101", branch},
    {"cccc 11", arm_translate_coprocessor},
    {"1111"},
    {"cccc 0000 oooo dddd aaaa mmmm 1001", multiply},
    {"cccc 0001 1ssl nnnn dddd 11oo 1001", synchronise},
    {"cccc 000x xxxx nnnn dddd iiii 1oo1", transfer_other},
    {"cccc 0001 0010 1111 1111 1111 00l1", jump_register},
    {"cccc 0001 0oo0 dddd aaaa mmmm 1yx0", multiply_halves},
    {"cccc 0001 0oo0", media},
    {"cccc 0011 0t00", move_half},
    {"cccc 0011 0010 0000 1111 0000", hint},
    {"cccc 00", process_data},
    {"cccc 0111 0ooo dddd aaaa mmmm ooo1", multiply_signed},
    {"cccc 0111 1000 dddd aaaa mmmm ooo1", multiply_signed},
    {"cccc 0111 110h hhhh dddd llll l001", insert_field},
    {"cccc 011x xxxx xxxx xxxx xxxx xxx1", media},
    {"cccc 01", transfer_word_or_byte},
    {"cccc 100p u0", transfer_list},
    {NULL},
};

bool arm_translate_a32(Translator *t)
{
    return translate_by(t, encodings);
}
