/* The operations that only 32-bit Arm has on its general registers. */
#pragma once

#include "driver/cpu/op.h"

/* This shifts x[a] by the low byte of x[b], in the way of the ShiftKind in `kind`. It and
 * op_rotate_through_carry set C if `flags` is not 0. */
OpFunction op_arm_shift, op_rotate_through_carry;

/* These take x[a] as a signed number of 64 bits. The first clamps it between the constant and
 * `mask`, and sets Q if that changes it. The second sets Q if it does not fit in 32 bits. */
OpFunction op_saturate, op_note_overflow;

/* This adds or subtracts the lanes of x[a] and x[b], which have `size` bytes. Bit n of `kind` says
 * that lane n subtracts. `flags` has ParallelFlags. */
OpFunction op_parallel;
typedef enum {
    PARALLEL_SIGNED = 1,
    PARALLEL_SATURATES = 2,
    PARALLEL_HALVES = 4, /* Without this or the one before, the GE flags are set. */
} ParallelFlag;
OpFunction op_select_bytes, op_sum_of_differences;
