/* Operations that end a basic block, or skip Ops, or deal with system registers. */
#pragma once

#include "driver/cpu/op.h"

OpFunction op_decline;
OpFunction op_require;     /* This declines unless the Cpu has the Features in the constant. */
OpFunction op_skip_unless; /* This skips `count` Ops unless the condition in `flags` holds. */

/* These go to the location in the constant. */
OpFunction op_fall_through, op_jump_to;
/* These do so if their test holds, and else go to the location in `mask`. */
OpFunction op_branch_if, op_branch_equal, op_branch_unequal, op_branch_less, op_branch_not_less,
    op_branch_less_signed, op_branch_not_less_signed;
OpFunction op_jump; /* This goes to x[a], cut to `mask`, plus the constant. */
/* This goes to x[a], whose low bit selects Thumb. */
OpFunction op_exchange;
/* This declines if op_exchange would make a Cortex-M fault, or return from an exception. */
OpFunction op_check_exchange;

OpFunction op_check_stack; /* This declines if x[a] is below the Cpu's stack_floor. */
OpFunction op_code_barrier;
/* The first copies system register x[a] to x[d] if it is known. The others note that x[d] is now
 * x[a], or is not known. */
OpFunction op_read_system, op_learn_system, op_forget_system;

/* These read the bits in `mask` into x[d]. */
OpFunction op_read_status, op_read_fpscr;
/* These write the bits in `mask` from x[a]. The second declines a change of any that are not in
 * the constant. */
OpFunction op_write_status, op_write_fpscr;
OpFunction op_read_fcsr, op_write_fcsr;
