#include "driver/decode/lift/arithmetic.h"

#include "driver/decode/bits.h"

Slice lift_value(Lifter *lifter, uint32_t size, MicroOperation operation)
{
    operation.kind = MICRO_OPERATION;
    operation.to = lift_temporary(lifter, size);
    return lift_add(lifter, operation)->to;
}

Slice lift_typed(Lifter *lifter, OperationKind kind, OperandType type, Slice first, Slice second)
{
    return lift_value(lifter, operand_type_size(type),
                      (MicroOperation){.operation = kind, .type = type, .from = {first, second}});
}

/* Bitwise operations on a whole vector count as operations on 64 bits. */
static Slice on_integers(Lifter *lifter, OperationKind kind, MicroOperation operation)
{
    operation.operation = kind;
    operation.type = integer_type_of_size(MIN(operation.from[0].size, sizeof(uint64_t)));
    return lift_value(lifter, operation.to.size ?: operation.from[0].size, operation);
}

void lift_assign(Lifter *lifter, Slice to, Slice value, bool is_signed)
{
    GArray *steps = lifter->steps;
    MicroOperation *last =
        steps->len ? &g_array_index(steps, MicroOperation, steps->len - 1) : NULL;
    if (last && last->kind == MICRO_OPERATION && last->to.start == value.start &&
        last->to.size == value.size && value.start >= FILE_TEMPORARIES && value.size <= to.size)
        value = last->to = slice_part(to, 0, value.size);
    lift_resize(lifter, to, value, is_signed);
}

Slice lift_joined(Lifter *lifter, Slice low, Slice high)
{
    const Slice both = lift_temporary(lifter, low.size + high.size);
    lift_copy(lifter, slice_part(both, 0, low.size), low);
    lift_copy(lifter, slice_part(both, low.size, high.size), high);
    return both;
}

Slice lift_reversed(Lifter *lifter, Slice from, uint32_t element, uint32_t group)
{
    const Slice result = lift_temporary(lifter, from.size);
    for (uint32_t at = 0; at < from.size; at += element)
        lift_copy(lifter, slice_part(result, at, element),
                  slice_part(from, at ^ (group - element), element));
    return result;
}

static OperationKind sum_kind(bool subtracts)
{
    return subtracts ? OPERATION_SUB : OPERATION_ADD;
}

Slice lift_sum(Lifter *lifter, Slice first, Slice second, bool subtracts)
{
    return on_integers(lifter, sum_kind(subtracts), (MicroOperation){.from = {first, second}});
}

Slice lift_sum_with_carry(Lifter *lifter, Slice first, Slice second, bool subtracts)
{
    return on_integers(lifter, sum_kind(subtracts),
                       (MicroOperation){.from = {first, second, lift_carry(lifter)}});
}

Slice lift_saturated_sum(Lifter *lifter, Slice first, Slice second, bool subtracts,
                         bool is_unsigned)
{
    return on_integers(lifter, sum_kind(subtracts),
                       (MicroOperation){.variant = VARIANT_SATURATING,
                                        .is_unsigned = is_unsigned,
                                        .from = {first, second}});
}

Slice lift_negation(Lifter *lifter, Slice from)
{
    return lift_sum(lifter, lift_number(lifter, 0, from.size), from, true);
}

Slice lift_product(Lifter *lifter, uint32_t size, Slice first, Slice second, bool is_unsigned)
{
    return on_integers(lifter, OPERATION_MUL,
                       (MicroOperation){.is_unsigned = is_unsigned,
                                        .to.size = (uint16_t)size,
                                        .from = {first, second}});
}

Slice lift_high_product(Lifter *lifter, Slice first, Slice second, bool is_unsigned)
{
    return on_integers(lifter, OPERATION_MUL,
                       (MicroOperation){.variant = VARIANT_HIGH,
                                        .is_unsigned = is_unsigned,
                                        .from = {first, second}});
}

Slice lift_division(Lifter *lifter, MicroVariant variant, Slice first, Slice second,
                    bool is_unsigned)
{
    return on_integers(
        lifter, OPERATION_DIV,
        (MicroOperation){.variant = variant, .is_unsigned = is_unsigned, .from = {first, second}});
}

Slice lift_extreme(Lifter *lifter, MicroVariant variant, OperandType type, Slice first,
                   Slice second, bool is_unsigned)
{
    return lift_value(lifter, first.size,
                      (MicroOperation){.variant = variant,
                                       .operation = OPERATION_MINMAX,
                                       .type = type,
                                       .is_unsigned = is_unsigned,
                                       .from = {first, second}});
}

Slice lift_zero_test(Lifter *lifter, Slice from)
{
    return on_integers(lifter, OPERATION_COMPARE,
                       (MicroOperation){.from = {from, lift_number(lifter, 0, from.size)}});
}

Slice lift_logic(Lifter *lifter, MicroVariant variant, Slice first, Slice second)
{
    return on_integers(lifter, OPERATION_LOGIC,
                       (MicroOperation){.variant = variant, .from = {first, second}});
}

Slice lift_masked(Lifter *lifter, Slice from, uint64_t mask)
{
    return lift_logic(lifter, VARIANT_AND, from, lift_number(lifter, mask, from.size));
}

Slice lift_masked_by_sign(Lifter *lifter, MicroVariant variant, Slice from, Slice tested)
{
    const Slice choices[] = {from, lift_number(lifter, 0, from.size)};
    const Slice result = lift_temporary(lifter, from.size);
    lift_select(lifter, result, choices[variant != VARIANT_AND], choices[variant == VARIANT_AND],
                tested);
    return result;
}

Slice lift_blend(Lifter *lifter, Slice if_set, Slice if_clear, Slice mask)
{
    const Slice taken = lift_logic(lifter, VARIANT_AND, if_set, mask);
    const Slice left = lift_logic(lifter, VARIANT_AND_NOT, if_clear, mask);
    return lift_logic(lifter, VARIANT_OR, taken, left);
}

Slice lift_shift(Lifter *lifter, MicroVariant variant, Slice from, Slice amount)
{
    return on_integers(
        lifter, OPERATION_SHIFT,
        (MicroOperation){.variant = variant, .from = {from, slice_part(amount, 0, 1)}});
}

Slice lift_shift_by(Lifter *lifter, MicroVariant variant, Slice from, uint32_t bits)
{
    if (bits == 0)
        return from;
    if (bits < 8U * from.size)
        return lift_shift(lifter, variant, from, lift_number(lifter, bits, 1));
    if (variant != VARIANT_RIGHT_SIGNED)
        return lift_number(lifter, 0, from.size);
    const Slice sign = lift_temporary(lifter, from.size);
    lift_sign(lifter, sign, from);
    return sign;
}

MicroVariant shift_variant(ShiftKind kind)
{
    static const MicroVariant variants[] = {[SHIFT_LEFT] = VARIANT_LEFT,
                                            [SHIFT_RIGHT] = VARIANT_RIGHT,
                                            [SHIFT_SIGNED] = VARIANT_RIGHT_SIGNED,
                                            [SHIFT_ROTATE] = VARIANT_ROTATE_RIGHT};
    return variants[kind];
}

/* The encodings of a field that reaches past its register are unpredictable. */
static uint32_t fitted_width(Slice whole, uint32_t low, uint32_t width)
{
    return CLAMP(width, 1, 8U * whole.size - low);
}

Slice lift_extracted(Lifter *lifter, Slice from, uint32_t low, uint32_t width, bool is_signed)
{
    width = fitted_width(from, low, width);
    const uint32_t above = 8U * from.size - low - width;
    const MicroVariant right = is_signed ? VARIANT_RIGHT_SIGNED : VARIANT_RIGHT;
    if (width % 8 == 0) {
        const Slice field = low % 8
                                ? slice_part(lift_shift_by(lifter, right, from, low), 0, width / 8)
                                : slice_part(from, low / 8, width / 8);
        return lift_resized(lifter, field, from.size, is_signed);
    }
    if (is_signed)
        return lift_shift_by(lifter, right, lift_shift_by(lifter, VARIANT_LEFT, from, above),
                             above + low);
    /* A field that ends where a byte does is a narrower number, shifted. */
    if (above % 8 == 0)
        return lift_shift_by(lifter, right, lift_extracted(lifter, from, 0, low + width, false),
                             low);
    return lift_masked(lifter, lift_shift_by(lifter, right, from, low), bits_low(width));
}

Slice lift_inserted(Lifter *lifter, Slice into, Slice from, uint32_t low, uint32_t width)
{
    width = fitted_width(into, low, width);
    if (low % 8 == 0 && width % 8 == 0) {
        const Slice field = from.size ? from : lift_number(lifter, 0, width / 8);
        const Slice result = lift_saved(lifter, into);
        lift_copy(lifter, slice_part(result, low / 8, width / 8), field);
        return result;
    }
    const Slice kept = lift_masked(lifter, into, ~(bits_low(width) << low));
    if (!from.size)
        return kept;
    if (low + width < 8U * into.size)
        from = lift_extracted(lifter, from, 0, width, false);
    return lift_logic(lifter, VARIANT_OR, kept, lift_shift_by(lifter, VARIANT_LEFT, from, low));
}

OperandType float_type_of_size(uint32_t size)
{
    return size == 2 ? TYPE_F16 : size == 4 ? TYPE_F32 : TYPE_F64;
}

Slice lift_float_negation(Lifter *lifter, Slice from)
{
    const Slice sign = lift_number(lifter, UINT64_C(1) << (8 * from.size - 1), from.size);
    return lift_value(lifter, from.size,
                      (MicroOperation){.variant = VARIANT_XOR,
                                       .operation = OPERATION_LOGIC,
                                       .type = float_type_of_size(from.size),
                                       .from = {from, sign}});
}

Slice lift_float_multiply_add(Lifter *lifter, MultiplyAdd form, Slice first, Slice second,
                              Slice addend)
{
    const bool negates_both = form.negates_product && form.negates_addend;
    MicroOperation step = {
        .variant = form.is_fused ? VARIANT_FUSED : VARIANT_OTHER,
        .operation = OPERATION_MUL,
        .type = float_type_of_size(first.size),
        .from = {negates_both ? lift_float_negation(lifter, first) : first, second}};
    const Slice product = lift_value(lifter, first.size, step);
    step.operation = sum_kind(form.negates_product || form.negates_addend);
    step.from[0] = form.negates_addend ? product : addend;
    step.from[1] = form.negates_addend ? addend : product;
    return lift_value(lifter, first.size, step);
}
