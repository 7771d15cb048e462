/* The lexical blocks in and around an inlined copy, which are the only trace that a loop leaves
 * once it has been unrolled completely. */
#pragma once

#include "driver/symbols/inlined/inlined_copy.h"

/* What stands for the innermost function at `address`: the copy, or one that was inlined into it.
 * NULL if the address lies in a block of any of them. */
const void *inlined_scope_at(const InlinedCopy *copy, uint64_t address);

typedef struct {
    Span span;
    uint32_t index; /* of the value, from 0 */
} CounterValue;

/* A variable that has nothing but known values, several of them. */
typedef struct {
    uint32_t value_count;
    GArray *values; /* CounterValue, in order */
} InlinedCounter;

/* The counters (InlinedCounter) of the blocks around the copy. The caller frees the array. */
GPtrArray *inlined_counters(Binary *binary, const InlinedCopy *copy);
