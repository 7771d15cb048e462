#include "driver/decode/aarch64/lift/operands.h"

#include "driver/decode/lift/arithmetic.h"

enum { GENERAL_BYTES = 8, VECTOR_BYTES = 16 };

Slice a64_vector_bytes(const A64Operand *operand, uint32_t index)
{
    return slice_lane(slice_vector((operand->number + index) % A64_VECTORS, 0), operand->index,
                      operand->size * operand->lanes);
}

Slice a64_source(Lifter *lifter, const A64Operand *operand)
{
    if (operand->kind == A64_VECTOR)
        return a64_vector_bytes(operand, 0);
    return operand->number == REGISTER_NONE ? lift_number(lifter, 0, operand->size)
                                            : slice_general(operand->number, operand->size);
}

Slice a64_term(Lifter *lifter, const A64Operand *operand, uint32_t size)
{
    if (operand->kind == A64_IMMEDIATE)
        return lift_number(lifter, (uint64_t)operand->value, size);
    Slice value = a64_source(lifter, operand);
    if (operand->extension != A64_WHOLE)
        value = slice_part(value, 0, operand->extended_size);
    return lift_shift_by(lifter, shift_variant(operand->shift_kind),
                         lift_resized(lifter, value, size, operand->extension == A64_SIGNED),
                         operand->shift);
}

void a64_clear_above(Lifter *lifter, const A64Operand *operand)
{
    if (operand->number == REGISTER_NONE || operand->has_index)
        return;
    const uint32_t size = operand->size * operand->lanes;
    for (uint32_t i = 0; i < operand->count; i++) {
        const Slice whole = operand->kind == A64_VECTOR
                                ? slice_vector((operand->number + i) % A64_VECTORS, VECTOR_BYTES)
                                : slice_general(operand->number, GENERAL_BYTES);
        lift_constant(lifter, slice_part(whole, size, whole.size - size), 0);
    }
}

void a64_write(Lifter *lifter, const A64Operand *operand, Slice value, bool is_signed)
{
    if (operand->number == REGISTER_NONE)
        return;
    lift_assign(lifter, a64_source(lifter, operand), value, is_signed);
    a64_clear_above(lifter, operand);
}
