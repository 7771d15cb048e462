/* Counts strides: the distances between the successive accesses of one memory operand to one data
 * object.
 *
 * Up to STRIDES_FOLLOWED strides are followed at a time, and the counts are exact while there are
 * no more than that. Beyond it, a rare stride gives way to a new one, as in the algorithm of Misra
 * and Gries. A count may then be too low, but never too high, and what it lacks is among the
 * irregular accesses. */
#pragma once

#include "reports/profile/profile.h"

enum { STRIDES_FOLLOWED = 8 };

typedef struct {
    uint64_t count;
    DataMisses misses;
} StrideCount;

/* A Strides starts as all zeros. */
typedef struct {
    uint64_t last;
    int64_t current; /* The stride that `recent` counts. */
    StrideCount *recent;
    uint32_t used, next_victim;
    uint64_t digests; /* A one-byte hash of each stride, so that all can be compared at once. */
    int64_t strides[STRIDES_FOLLOWED];
    StrideCount counts[STRIDES_FOLLOWED];
    /* A stride that has no slot adds one to each of these in turn. When one reaches its slot's
     * count, that slot's stride is dropped. */
    uint64_t decrements[STRIDES_FOLLOWED];
    StrideCount irregular;
} Strides;

/* Makes the next access, which must be at `address`, count as a first access, which has no
 * stride. */
void strides_restart(Strides *strides, uint64_t address);

/* The slow path of strides_step(), for a stride that differs from the last one. */
StrideCount *strides_change(Strides *strides, int64_t stride);

/* Counts an access, and returns the count to which the caller adds its misses. */
static inline StrideCount *strides_step(Strides *strides, uint64_t address)
{
    const int64_t stride = (int64_t)(address - strides->last);
    strides->last = address;
    StrideCount *count =
        G_LIKELY(stride == strides->current) ? strides->recent : strides_change(strides, stride);
    count->count++;
    return count;
}

StrideCount strides_total(const Strides *strides);

/* Appends a copy of `row` for each stride, and one for the irregular accesses, with their
 * counts. */
void strides_list(const Strides *strides, ProfileStride row, GArray *rows);
/* Sorts such rows, sums those of the same operand, data object and stride, and counts rare strides
 * as irregular. */
void strides_combine(GArray *rows);
