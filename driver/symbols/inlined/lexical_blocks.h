/* The lexical blocks in and around an inlined copy, which are the only trace that a loop leaves
 * once it has been unrolled completely. */
#pragma once

#include "driver/symbols/inlined/inlined_copy.h"

/* Returns an opaque identity for the innermost function at `address`: the copy, or one that was
 * inlined into it. Returns NULL if the address lies in a lexical block of any of those. */
const void *inlined_scope_at(const InlinedCopy *copy, uint64_t address);

typedef struct {
    Span span;
    uint32_t index; /* The counter's distinct values are numbered from 0. */
} CounterValue;

/* A variable whose location list has only constants, and at least two different ones. The counter
 * of an unrolled loop looks so. */
typedef struct {
    uint32_t value_count;
    GArray *values; /* The CounterValues are sorted by address. */
} InlinedCounter;

/* Returns the InlinedCounters of the lexical blocks around the copy. The caller frees the array. */
GPtrArray *inlined_counters(Binary *binary, const InlinedCopy *copy);
