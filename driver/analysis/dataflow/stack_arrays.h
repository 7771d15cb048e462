/* Measures the arrays on a thread's stack, which a design has to store. A byte belongs to one if an
 * instruction accessed it and, in the same call, another place on the stack. That leaves out
 * scalars, spills and saved registers, so the size is much the same at every level of optimisation.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    GHashTable *lines; /* This maps each 64-byte line to a mask (uint64_t *) of its bytes. */
    uint64_t last_line, *last_mask;
    uint64_t bytes;
} StackArrays;

StackArrays stack_arrays_make(void);
void stack_arrays_clear(StackArrays *arrays);

/* The offset is from the stack pointer at the region's entry, so that calls at different depths
 * coincide. */
void stack_arrays_add(StackArrays *arrays, uint64_t offset, uint64_t size);
