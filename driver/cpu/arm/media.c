#include "driver/cpu/arm/media.h"

#include "driver/cpu/arm/core.h"
#include "driver/cpu/ops/arm_media.h"
#include "driver/cpu/ops/integer.h"

bool arm_multiply(Translator *t, ArmOperands r, bool subtracts, bool sets_flags)
{
    append(t, subtracts ? op_multiply_subtract : op_multiply_add, r.d, r.a, r.b)->c = (uint16_t)r.c;
    if (sets_flags)
        append(t, op_test, X_SINK, r.d, X_ZERO)->flags = FLAG_C | FLAG_V;
    return true;
}

/* From here on the Ops work on 64 bits, and so are exact. */
static uint32_t append_signed(Translator *t, uint32_t d, uint32_t a, uint32_t low, uint32_t width)
{
    t->bits = 64;
    return a == X_ZERO ? a : append_field(t, d, a, low, width, true)->d;
}

static uint32_t append_half(Translator *t, uint32_t d, uint32_t a, bool is_top)
{
    return append_signed(t, d, a, is_top ? 16 : 0, 16);
}

/* T0 becomes x[c] + x[a] * x[b], or minus that. */
static void append_product(Translator *t, uint32_t c, uint32_t a, uint32_t b, bool subtracts)
{
    append(t, subtracts ? op_multiply_subtract : op_multiply_add, T0, a, b)->c = (uint16_t)c;
}

/* Puts what is accumulated in T0. */
static uint32_t append_accumulator(Translator *t, ArmOperands r, bool is_long)
{
    if (!is_long)
        return append_signed(t, T0, r.c, 0, 32);
    t->bits = 64;
    return append(t, op_or, T0, r.c, append_shift(t, T0, r.d, SHIFT_LEFT, 32))->d;
}

/* Writes the result from T0. One of 32 bits sets Q if it does not fit. */
static bool finish_product(Translator *t, ArmOperands r, bool is_long)
{
    if (!is_long)
        return append(t, op_note_overflow, r.d, T0, X_ZERO);
    append_field(t, r.c, T0, 0, 32, false);
    return append_field(t, r.d, T0, 32, 32, false) && r.c != r.d;
}

bool arm_multiply_long(Translator *t, ArmOperands r, bool is_signed, bool accumulates)
{
    const uint32_t sum = accumulates ? append_accumulator(t, r, true) : X_ZERO;
    const uint32_t a = is_signed ? append_signed(t, T1, r.a, 0, 32) : r.a;
    const uint32_t b = is_signed ? append_signed(t, T2, r.b, 0, 32) : r.b;
    t->bits = 64;
    append_product(t, sum, a, b, false);
    return finish_product(t, r, true);
}

bool arm_multiply_add_add(Translator *t, ArmOperands r)
{
    t->features |= FEATURE_DSP;
    t->bits = 64;
    append_product(t, append(t, op_add, T0, r.c, r.d)->d, r.a, r.b, false);
    return finish_product(t, r, true);
}

bool arm_multiply_halves(Translator *t, ArmOperands r, bool a_top, bool b_top, bool is_long)
{
    t->features |= FEATURE_DSP;
    const uint32_t sum = append_accumulator(t, r, is_long);
    append_product(t, sum, append_half(t, T1, r.a, a_top), append_half(t, T2, r.b, b_top), false);
    return finish_product(t, r, is_long);
}

bool arm_multiply_word_by_half(Translator *t, ArmOperands r, bool b_top)
{
    t->features |= FEATURE_DSP;
    append_product(t, X_ZERO, append_signed(t, T1, r.a, 0, 32), append_half(t, T2, r.b, b_top),
                   false);
    append(t, op_add, T0, append_signed(t, T1, T0, 16, 48), append_signed(t, T2, r.c, 0, 32));
    return finish_product(t, r, false);
}

bool arm_multiply_dual(Translator *t, ArmOperands r, bool swaps, bool subtracts, bool is_long)
{
    t->features |= FEATURE_DSP;
    const uint32_t sum = append_accumulator(t, r, is_long);
    append_product(t, sum, append_half(t, T1, r.a, false), append_half(t, T2, r.b, swaps), false);
    append_product(t, T0, append_half(t, T1, r.a, true), append_half(t, T2, r.b, !swaps),
                   subtracts);
    return finish_product(t, r, is_long);
}

bool arm_multiply_top(Translator *t, ArmOperands r, bool subtracts, bool rounds)
{
    t->features |= FEATURE_DSP;
    t->bits = 64;
    append_immediate(t, op_add, T0, append_shift(t, T0, r.c, SHIFT_LEFT, 32),
                     (uint64_t)rounds << 31);
    append_product(t, T0, append_signed(t, T1, r.a, 0, 32), append_signed(t, T2, r.b, 0, 32),
                   subtracts);
    return append_field(t, r.d, T0, 32, 32, false);
}

bool arm_divide(Translator *t, ArmOperands r, bool is_signed)
{
    t->features |= FEATURE_DIVIDE;
    return append(t, is_signed ? op_divide_signed : op_divide, r.d, r.a, r.b);
}

bool arm_sum_of_differences(Translator *t, ArmOperands r)
{
    t->features |= FEATURE_DSP;
    append(t, op_sum_of_differences, r.d, r.a, r.b)->c = (uint16_t)r.c;
    return true;
}

static uint32_t append_saturation(Translator *t, uint32_t d, uint32_t a, uint32_t bits,
                                  bool is_signed)
{
    append_immediate(t, op_saturate, d, a, is_signed ? ~bits_low(bits) : 0)->mask = bits_low(bits);
    return d;
}

bool arm_saturating_sum(Translator *t, ArmOperands r, bool subtracts, bool doubles)
{
    t->features |= FEATURE_DSP;
    append_signed(t, T1, r.a, 0, 32);
    if (doubles)
        append_signed(t, T1, append_saturation(t, T1, append(t, op_add, T1, T1, T1)->d, 31, true),
                      0, 32);
    append(t, subtracts ? op_subtract : op_add, T0, append_signed(t, T0, r.b, 0, 32), T1);
    append_saturation(t, r.d, T0, 31, true);
    return true;
}

bool arm_saturate(Translator *t, uint32_t d, uint32_t a, uint32_t bits, bool is_signed)
{
    append_saturation(t, d, append_signed(t, T0, a, 0, 32), bits, is_signed);
    return true;
}

/* Joins the low halves of two temporaries. */
static bool append_halves(Translator *t, uint32_t d, uint32_t low, uint32_t high)
{
    t->bits = 32;
    append(t, op_insert, d, append_shift(t, high, high, SHIFT_LEFT, 16), low)->constant =
        UINT16_MAX;
    return true;
}

bool arm_saturate_halves(Translator *t, uint32_t d, uint32_t a, uint32_t bits, bool is_signed)
{
    t->features |= FEATURE_DSP;
    return append_halves(t, d,
                         append_saturation(t, T0, append_half(t, T0, a, false), bits, is_signed),
                         append_saturation(t, T1, append_half(t, T1, a, true), bits, is_signed));
}

bool arm_parallel(Translator *t, ArmOperands r, uint32_t form, uint32_t flags)
{
    static const uint8_t subtracting_lanes[] = {0, 1, 2, 3, 0, [7] = 15};
    t->features |= FEATURE_DSP;
    Op *op = append(t, op_parallel, r.d, r.a,
                    append_shift(t, T0, r.b, SHIFT_ROTATE, form == 1 || form == 2 ? 16 : 0));
    op->kind = subtracting_lanes[form];
    op->size = form < 4 ? 2 : 1;
    op->flags = (uint16_t)flags;
    return form != 5 && form != 6;
}

bool arm_select_bytes(Translator *t, ArmOperands r)
{
    t->features |= FEATURE_DSP;
    return append(t, op_select_bytes, r.d, r.a, r.b);
}

bool arm_pack(Translator *t, ArmOperands r, bool takes_top, uint32_t amount)
{
    t->features |= FEATURE_DSP;
    const Operand b = arm_shifted(t, r.b, takes_top ? SHIFT_SIGNED : SHIFT_LEFT, amount, false);
    append(t, op_insert, r.d, r.a, b.number)->constant = takes_top ? 0x0000ffff : 0xffff0000;
    return true;
}

bool arm_extend(Translator *t, ArmOperands r, uint32_t bits, bool is_signed, uint32_t bytes)
{
    const bool adds = r.a != X_ZERO;
    t->features |= adds || !bits ? FEATURE_DSP : 0;
    const uint32_t b = append_shift(t, T2, r.b, SHIFT_ROTATE, 8 * bytes);
    append_field(t, adds || !bits ? T0 : r.d, b, 0, bits ? bits : 8, is_signed);
    if (adds)
        append(t, op_add, bits ? r.d : T0, r.a, T0);
    if (bits)
        return true;
    append_field(t, T1, b, 16, 8, is_signed);
    if (adds)
        append(t, op_add, T1, T1, append_shift(t, T2, r.a, SHIFT_RIGHT, 16));
    return append_halves(t, r.d, T0, T1);
}

bool arm_reverse(Translator *t, Reversal reversal, uint32_t d, uint32_t a)
{
    append(t, reversal == REVERSE_BITS ? op_reverse_bits : op_reverse_bytes, d, a, X_ZERO)->size =
        reversal == REVERSE_WORD ? 4 : 2;
    return reversal != REVERSE_SIGNED_HALF || append_field(t, d, d, 0, 16, true);
}

bool arm_insert_field(Translator *t, uint32_t d, uint32_t a, uint32_t low, uint32_t high)
{
    append(t, op_insert, d, d, append_shift(t, T0, a, SHIFT_LEFT, low))->constant =
        bits_low(high + 1) & ~bits_low(low);
    return low <= high;
}

bool arm_extract_field(Translator *t, uint32_t d, uint32_t a, uint32_t low, uint32_t width,
                       bool is_signed)
{
    return low + width <= 32 && append_field(t, d, a, low, width, is_signed);
}
