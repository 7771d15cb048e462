#include "driver/cpu/aarch64/aarch64.h"

#include "driver/cpu/aarch64/float.h"
#include "driver/cpu/aarch64/memory.h"
#include "driver/cpu/aarch64/operands.h"
#include "driver/cpu/aarch64/simd.h"
#include "driver/cpu/ops/control.h"
#include "driver/cpu/ops/integer.h"
#include "driver/cpu/ops/memory.h"

enum { LINK = 30, FPCR_BITS = 0x07ff9f00 };
#define FPSR_BITS 0xf800009f

static uint32_t rd(const Translator *t)
{
    return a64_destination(t, A64_RD);
}

static uint32_t rn(const Translator *t)
{
    return a64_source(t, A64_RN);
}

static uint32_t rm(const Translator *t)
{
    return a64_source(t, A64_RM);
}

static bool relative_address(Translator *t)
{
    const uint64_t offset = signed_field(t, 23, 5) << 2 | field(t, 30, 29);
    t->bits = 64;
    return append_constant(
        t, rd(t), bit(t, 31) ? (t->address & ~bits_low(12)) + (offset << 12) : t->address + offset);
}

/* `d` is the destination unless the flags are set. */
static Op *append_sum(Translator *t, uint32_t d, uint32_t a, uint32_t b)
{
    static OpFunction *const sums[] = {op_add, op_add_flags, op_subtract, op_subtract_flags};
    return append(t, sums[field(t, 30, 29)], bit(t, 29) ? rd(t) : d, a, b);
}

static bool add_immediate(Translator *t)
{
    append_sum(t, a64_or_sp(t, A64_RD), a64_or_sp(t, A64_RN), X_ZERO)->constant =
        (uint64_t)field(t, 21, 10) << 12 * bit(t, 22);
    return true;
}

static bool add_shifted(Translator *t)
{
    const uint32_t amount = field(t, 15, 10), kind = field(t, 23, 22);
    return amount < t->bits && kind != SHIFT_ROTATE &&
           append_sum(t, rd(t), rn(t), append_shift(t, T0, rm(t), kind, amount));
}

static bool add_extended(Translator *t)
{
    append_field(t, T0, rm(t), 0, 8U << field(t, 14, 13), bit(t, 15))->count =
        (uint8_t)field(t, 12, 10);
    return field(t, 12, 10) <= 4 && append_sum(t, a64_or_sp(t, A64_RD), a64_or_sp(t, A64_RN), T0);
}

static uint32_t append_inverse_if(Translator *t, bool inverts, uint32_t a)
{
    return inverts ? append_immediate(t, op_xor, T0, a, UINT64_MAX)->d : a;
}

static bool add_with_carry(Translator *t)
{
    append(t, op_add_carry, rd(t), rn(t), append_inverse_if(t, bit(t, 30), rm(t)))->flags =
        bit(t, 29);
    return true;
}

static bool append_logic(Translator *t, uint32_t d, uint32_t b, uint64_t constant)
{
    static OpFunction *const operations[] = {op_and, op_or, op_xor, op_and};
    const bool sets_flags = field(t, 30, 29) == 3;
    Op *op = append(t, operations[field(t, 30, 29)], sets_flags ? rd(t) : d, rn(t), b);
    op->constant = constant;
    return !sets_flags || append(t, op_test, X_SINK, op->d, X_ZERO);
}

/* The constant is a run of ones, rotated within an element, and repeated. */
static bool logic_immediate(Translator *t)
{
    const uint32_t code = (uint32_t)bit(t, 22) << 6 | (~field(t, 15, 10) & 63);
    const uint32_t bits = code < 2 ? 1 : 1U << (31 - __builtin_clz(code));
    const uint32_t ones = (field(t, 15, 10) & (bits - 1)) + 1,
                   right = field(t, 21, 16) & (bits - 1);
    const uint64_t run = bits_low(ones);
    const uint64_t element = (run >> right | run << ((bits - right) % 64)) & bits_low(bits);
    return ones < bits && bits <= t->bits &&
           append_logic(t, a64_or_sp(t, A64_RD), X_ZERO, element * (UINT64_MAX / bits_low(bits)));
}

static bool logic_shifted(Translator *t)
{
    const uint32_t amount = field(t, 15, 10);
    return amount < t->bits &&
           append_logic(t, rd(t),
                        append_inverse_if(t, bit(t, 21),
                                          append_shift(t, T0, rm(t), field(t, 23, 22), amount)),
                        0);
}

static bool move_wide(Translator *t)
{
    const uint32_t place = 16 * field(t, 22, 21), opcode = field(t, 30, 29);
    const uint64_t value = (uint64_t)field(t, 20, 5) << place;
    if (opcode == 3) {
        append_immediate(t, op_or, rd(t), rd(t), 0)->mask &= ~(UINT64_C(0xffff) << place);
        append_immediate(t, op_or, rd(t), rd(t), value);
    } else {
        append_constant(t, rd(t), opcode ? value : ~value);
    }
    return opcode != 1 && place < t->bits;
}

static bool bit_field(Translator *t)
{
    enum { SIGNED, INSERTS, UNSIGNED };
    const uint32_t opcode = field(t, 30, 29), right = field(t, 21, 16), top = field(t, 15, 10);
    if (opcode > UNSIGNED || bit(t, 22) != bit(t, 31) || (right | top) >= t->bits)
        return false;
    const uint32_t low = top >= right ? right : 0, place = top >= right ? 0 : t->bits - right;
    const uint32_t width = top + 1 - low;
    append_field(t, opcode == INSERTS ? T0 : rd(t), rn(t), low, width, opcode == SIGNED)->count =
        (uint8_t)place;
    if (opcode == INSERTS)
        append(t, op_insert, rd(t), rd(t), T0)->constant = bits_low(width) << place;
    return true;
}

static bool extract(Translator *t)
{
    const uint32_t low = field(t, 15, 10);
    if (bit(t, 22) != bit(t, 31) || low >= t->bits)
        return false;
    if (low == 0 || rn(t) == rm(t))
        return append_immediate(t, op_rotate, rd(t), rm(t), low);
    append_shift(t, T0, rm(t), SHIFT_RIGHT, low);
    return append(t, op_or, rd(t), T0, append_shift(t, T1, rn(t), SHIFT_LEFT, t->bits - low));
}

static bool conditional_compare(Translator *t)
{
    append_alone(t, op_flags_unless, field(t, 3, 0))->flags = condition_of_code(field(t, 15, 12));
    append_sum(t, X_SINK, rn(t), bit(t, 11) ? X_ZERO : rm(t))->constant =
        bit(t, 11) ? field(t, 20, 16) : 0;
    t->ops[t->count - 1].d = X_SINK;
    return true;
}

static bool conditional_select(Translator *t)
{
    Op *op = append(t, op_select, rd(t), rn(t), append_inverse_if(t, bit(t, 30), rm(t)));
    op->constant = bit(t, 10);
    op->flags = condition_of_code(field(t, 15, 12));
    return true;
}

static bool two_sources(Translator *t)
{
    static OpFunction *const operations[16] = {
        [2] = op_divide, op_divide_signed, [8] = op_shift_left,
        op_shift_right,  op_shift_signed,  op_rotate};
    OpFunction *run = operations[field(t, 13, 10)];
    return run && append(t, run, rd(t), rn(t), rm(t));
}

static bool crc(Translator *t)
{
    Op *op = append(t, op_crc, rd(t), rn(t), rm(t));
    op->size = (uint8_t)(1 << field(t, 11, 10));
    op->constant = bit(t, 12) ? CRC_CASTAGNOLI : CRC_IEEE;
    return bit(t, 31) == (op->size == 8);
}

static bool one_source(Translator *t)
{
    const uint32_t opcode = field(t, 12, 10);
    if (opcode == 0 || opcode == 4)
        return append(t, opcode ? op_leading_zeros : op_reverse_bits, rd(t), rn(t), X_ZERO);
    if (opcode < 4) {
        append(t, op_reverse_bytes, rd(t), rn(t), X_ZERO)->size = (uint8_t)(1 << opcode);
        return 8U << opcode <= t->bits;
    }
    /* The leading signs are the leading zeros of the differences between neighbouring bits. */
    append(t, op_xor, T0, rn(t), append_shift(t, T0, rn(t), SHIFT_SIGNED, 1));
    append(t, op_leading_zeros, T0, T0, X_ZERO);
    return opcode == 5 && append_immediate(t, op_subtract, rd(t), T0, 1);
}

static bool multiply(Translator *t)
{
    const bool is_long = bit(t, 21);
    if (is_long) {
        append_field(t, T0, rn(t), 0, 32, !bit(t, 23));
        append_field(t, T1, rm(t), 0, 32, !bit(t, 23));
    }
    append(t, bit(t, 15) ? op_multiply_subtract : op_multiply_add, rd(t), is_long ? T0 : rn(t),
           is_long ? T1 : rm(t))
        ->c = (uint16_t)a64_source(t, A64_RA);
    return true;
}

static bool multiply_high(Translator *t)
{
    append(t, op_multiply_high, rd(t), rn(t), rm(t))->flags =
        bit(t, 23) ? 0 : A_IS_SIGNED | B_IS_SIGNED;
    return true;
}

static const Encoding data_encodings[] = {
    {"p ii 10000", relative_address},
    {"w os 100010", add_immediate},
    {"w oo 100100", logic_immediate},
    {"w oo 100101", move_wide},
    {"w oo 100110", bit_field},
    {"w 00 100111 n 0", extract},
    {"w oo 01010", logic_shifted},
    {"w os 01011 kk 0", add_shifted},
    {"w os 01011 00 1", add_extended},
    {"w os 11010000 mmmmm 000000", add_with_carry},
    {"w o1 11010010 mmmmm cccc i 0 nnnnn 0", conditional_compare},
    {"w o0 11010100 mmmmm cccc 0", conditional_select},
    {"w 00 11010110 mmmmm 00", two_sources},
    {"w 00 11010110 mmmmm 010", crc, FEATURE_CRC},
    {"w 10 11010110 00000 000", one_source},
    {"w 00 11011 000", multiply},
    {"1 00 11011 u01", multiply},
    {"1 00 11011 u10 mmmmm 0 11111", multiply_high},
    {NULL},
};

static bool process_data(Translator *t)
{
    a64_take_width(t);
    return translate_by(t, data_encodings);
}

static uint64_t target(const Translator *t, uint32_t high, uint32_t low)
{
    return t->address + 4 * signed_field(t, high, low);
}

static bool jump(Translator *t)
{
    if (bit(t, 31))
        append_constant(t, LINK, t->next);
    return append_alone(t, op_jump_to, target(t, 25, 0));
}

static bool branch_on_register(Translator *t)
{
    uint32_t tested = a64_source(t, A64_RD);
    if (bit(t, 25))
        tested = append_field(t, T0, tested, field(t, 23, 19) + 32 * bit(t, 31), 1, false)->d;
    a64_take_width(t);
    return append_branch(t, bit(t, 24) ? op_branch_unequal : op_branch_equal, tested, X_ZERO,
                         target(t, bit(t, 25) ? 18 : 23, 5));
}

static bool branch_on_flags(Translator *t)
{
    append_branch(t, op_branch_if, X_ZERO, X_ZERO, target(t, 23, 5))->flags =
        condition_of_code(field(t, 3, 0));
    return true;
}

static bool jump_register(Translator *t)
{
    const bool links = bit(t, 21);
    if (links) {
        append_move(t, T0, rn(t));
        append_constant(t, LINK, t->next);
    }
    return field(t, 22, 21) < 3 && append(t, op_jump, X_SINK, links ? T0 : rn(t), X_ZERO);
}

static bool hint(Translator *t)
{
    enum { WFE = 2, SEVL = 5, XPACLRI = 7, AUTIB1716 = 14, PACIAZ = 24, AUTIBSP = 31 };
    const uint32_t number = field(t, 11, 5);
    const bool signs =
        (number >= XPACLRI && number <= AUTIB1716) || (number >= PACIAZ && number <= AUTIBSP);
    return signs ? !t->model.may_sign_pointers : number < WFE || number > SEVL;
}

static bool barrier(Translator *t)
{
    enum { CLREX = 2, DSB = 4, DMB, ISB };
    const uint32_t kind = field(t, 7, 5);
    if (kind == CLREX || kind == ISB)
        return append_alone(t, kind == ISB ? op_code_barrier : op_close_monitor, 0);
    return kind == DSB || kind == DMB;
}

static bool zero_block(Translator *t)
{
    return append(t, op_zero_block, X_SINK, a64_source(t, A64_RD), X_ZERO);
}

static bool read_zeroing_size(Translator *t)
{
    append_system_read(t, rd(t), X_ZEROING_SIZE);
    return true;
}

static bool thread_pointer(Translator *t)
{
    if (bit(t, 21))
        append_system_read(t, rd(t), X_THREAD_POINTER);
    else
        append_system_write(t, X_THREAD_POINTER);
    return true;
}

static bool flags_register(Translator *t)
{
    append(t, bit(t, 21) ? op_read_status : op_write_status, rd(t), a64_source(t, A64_RD), X_ZERO)
        ->mask = 0xf0000000;
    return true;
}

static bool float_control(Translator *t)
{
    const bool is_status = bit(t, 5);
    Op *op = append(t, bit(t, 21) ? op_read_fpscr : op_write_fpscr, rd(t), a64_source(t, A64_RD),
                    X_ZERO);
    op->mask = is_status ? FPSR_BITS : FPCR_BITS;
    op->constant =
        is_status ? FP_EXCEPTIONS | FP_SATURATED : FP_ROUNDING | FP_FLUSHES | FP_DEFAULT_NAN;
    return true;
}

static const Encoding encodings[] = {
    {"xxx 100", process_data},
    {"xxx x101", process_data},
    {"xxx x1x0", a64_translate_memory},
    {"l 00101", jump},
    {"w 01101t", branch_on_register},
    {"01010100 iiiiiiiiiiiiiiiiiii 0", branch_on_flags},
    {"1101011 00oo 11111 000000 nnnnn 00000", jump_register},
    {"1101010100 0 00 011 0010 xxxx xxx 11111", hint},
    {"1101010100 0 00 011 0011 xxxx xxx 11111", barrier},
    {"1101010100 0 01 011 0111 0100 001", zero_block},
    {"1101010100 1 11 011 0000 0000 111", read_zeroing_size},
    {"1101010100 r 11 011 1101 0000 010", thread_pointer},
    {"1101010100 r 11 011 0100 0010 000", flags_register},
    {"1101010100 r 11 011 0100 0100 00s", float_control, FEATURE_SINGLE},
    {"x0x 1111", a64_translate_float, FEATURE_SINGLE},
    {"0xx x111", a64_translate_simd, FEATURE_SIMD},
    {NULL},
};

bool aarch64_translate(Translator *t)
{
    return translate_by(t, encodings);
}
