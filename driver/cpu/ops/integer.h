/* Operations on general registers and flags. Unless it says otherwise, each computes x[d] from x[a]
 * and from x[b] plus the constant, as numbers of 64 - `up` bits. */
#pragma once

#include "driver/cpu/op.h"

OpFunction op_add, op_subtract, op_and, op_or, op_xor, op_multiply;
OpFunction op_add_word;                           /* This extends the sum's sign from bit 31. */
OpFunction op_multiply_add, op_multiply_subtract; /* These add to x[c], or subtract from it. */
OpFunction op_multiply_high;                      /* `flags` says which operands are signed. */
enum { A_IS_SIGNED = 1, B_IS_SIGNED = 2 };
/* These decline a division by zero, and one that overflows. */
OpFunction op_divide, op_divide_signed, op_remainder, op_remainder_signed;
OpFunction op_less, op_less_signed, op_minimum, op_minimum_signed, op_maximum, op_maximum_signed;
/* These take the amount modulo the width. */
OpFunction op_shift_left, op_shift_right, op_shift_signed, op_rotate;
/* These shift x[a] left by `up`, right by `shift`, and left again by `count`. */
OpFunction op_field, op_field_signed;
OpFunction op_insert; /* This takes the constant's bits from x[b], and the others from x[a]. */
OpFunction op_leading_zeros, op_trailing_zeros, op_count_ones, op_reverse_bits;
OpFunction op_reverse_bytes; /* This works within each piece of `size` bytes. */
OpFunction op_fill_bytes;    /* Each byte that is not 0 becomes all ones. */
OpFunction op_crc;           /* This takes `size` bytes of x[b]. The constant is the polynomial. */
#define CRC_IEEE 0xedb88320
#define CRC_CASTAGNOLI 0x82f63b78
OpFunction op_replace_equal; /* This gives x[c] if the operands are equal, and else x[a]. */

/* These set N, Z, C and V too. */
OpFunction op_add_flags, op_subtract_flags;
OpFunction op_add_carry; /* This adds C, and sets the flags if `flags` is not 0. */
OpFunction op_test; /* This sets N and Z from x[a], and keeps the others that are in `flags`. */
OpFunction op_carry_from_bit; /* This sets C to bit `shift` of x[a] plus the constant. */

/* In these, `flags` is a condition: bit n says whether it holds for the flags n. */
OpFunction op_select;       /* This gives x[a] if the condition holds. */
OpFunction op_flags_unless; /* If it fails, the flags become the constant, and an Op is skipped. */
uint16_t condition_of_code(uint32_t code);
