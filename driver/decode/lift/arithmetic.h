/* The scalar arithmetic that several instruction sets have. Each function returns a slice with its
 * result, which is a temporary unless there was nothing to compute. Integer operations take their
 * type from the size of their first input. */
#pragma once

#include "driver/decode/lifter.h"

/* Adds an operation that lacks its `kind` and `to`. Its result has `size` bytes. */
Slice lift_value(Lifter *lifter, uint32_t size, MicroOperation operation);
/* The result has the size of `type`. `second` may be empty. */
Slice lift_typed(Lifter *lifter, OperationKind kind, OperandType type, Slice first, Slice second);

/* Puts `value` in `to`, cut or extended. If the last micro-operation computed it, that now writes
 * `to` instead, and so `value` must not be read afterwards. */
void lift_assign(Lifter *lifter, Slice to, Slice value, bool is_signed);

/* Returns the bytes of `low`, followed by those of `high`. */
Slice lift_joined(Lifter *lifter, Slice low, Slice high);
/* Reverses the order of the elements within each group of `group` bytes. */
Slice lift_reversed(Lifter *lifter, Slice from, uint32_t element, uint32_t group);

Slice lift_sum(Lifter *lifter, Slice first, Slice second, bool subtracts);
Slice lift_sum_with_carry(Lifter *lifter, Slice first, Slice second, bool subtracts);
Slice lift_saturated_sum(Lifter *lifter, Slice first, Slice second, bool subtracts,
                         bool is_unsigned);
Slice lift_negation(Lifter *lifter, Slice from);
/* `size` is that of the factors, or twice that. */
Slice lift_product(Lifter *lifter, uint32_t size, Slice first, Slice second, bool is_unsigned);
Slice lift_high_product(Lifter *lifter, Slice first, Slice second, bool is_unsigned);
Slice lift_division(Lifter *lifter, MicroVariant variant, Slice first, Slice second,
                    bool is_unsigned);
/* `variant` is VARIANT_MIN or VARIANT_MAX. */
Slice lift_extreme(Lifter *lifter, MicroVariant variant, OperandType type, Slice first,
                   Slice second, bool is_unsigned);
/* Returns the mask of a comparison with zero, for a branch. */
Slice lift_zero_test(Lifter *lifter, Slice from);

Slice lift_logic(Lifter *lifter, MicroVariant variant, Slice first, Slice second);
Slice lift_masked(Lifter *lifter, Slice from, uint64_t mask);
/* Does VARIANT_AND or VARIANT_AND_NOT with copies of the top bit of `tested`, which is a register.
 * That is a choice between `from` and zero. */
Slice lift_masked_by_sign(Lifter *lifter, MicroVariant variant, Slice from, Slice tested);
/* Takes the bits of `if_set` where `mask` has ones, and those of `if_clear` elsewhere. */
Slice lift_blend(Lifter *lifter, Slice if_set, Slice if_clear, Slice mask);
Slice lift_shift(Lifter *lifter, MicroVariant variant, Slice from, Slice amount);
/* `bits` may be anything from 0 to the width of `from`. */
Slice lift_shift_by(Lifter *lifter, MicroVariant variant, Slice from, uint32_t bits);
MicroVariant shift_variant(ShiftKind kind);

/* Returns `width` bits from bit `low` up, extended to the size of `from`. */
Slice lift_extracted(Lifter *lifter, Slice from, uint32_t low, uint32_t width, bool is_signed);
/* Returns `into`, with the low `width` bits of `from` in place of those from bit `low` up. With no
 * `from`, it clears them. */
Slice lift_inserted(Lifter *lifter, Slice into, Slice from, uint32_t low, uint32_t width);

/* `size` is 2, 4 or 8. */
OperandType float_type_of_size(uint32_t size);
Slice lift_float_negation(Lifter *lifter, Slice from);

typedef struct {
    bool negates_product, negates_addend, is_fused;
} MultiplyAdd;

Slice lift_float_multiply_add(Lifter *lifter, MultiplyAdd form, Slice first, Slice second,
                              Slice addend);
