/* A rule that scope.c shares with the fast engine's runtime. */
#pragma once

#include <stdint.h>

/* Returns the lower bound for the scope of a call that is made from `sp`, on another stack than the
 * one that reaches up to `outer_sp`. It is never 0, which would mean the bound of the enclosing
 * scope. */
static inline __attribute__((always_inline)) uint64_t other_stack_low(uint64_t outer_sp,
                                                                      uint64_t sp)
{
    return sp > outer_sp ? outer_sp + (sp - outer_sp) / 2 : 1;
}
