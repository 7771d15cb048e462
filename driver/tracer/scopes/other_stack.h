/* A rule that scope.c shares with the fast engine's runtime. */
#pragma once

#include <stdint.h>

/* A thread has moved from a stack at `outer_sp` to another at `sp`, and makes a call there. Returns
 * the stack pointer below which it has left that call. The result is never 0, which would mean the
 * bound of the enclosing scope. */
static inline __attribute__((always_inline)) uint64_t other_stack_low(uint64_t outer_sp,
                                                                      uint64_t sp)
{
    return sp > outer_sp ? outer_sp + (sp - outer_sp) / 2 : 1;
}
