/* The distances between the successive accesses of one memory operand to one data object.
 *
 * A few strides are followed at a time, so the counts are exact while there are no more than that.
 * Beyond it a rare stride gives way to a new one, as in the algorithm of Misra and Gries: a count
 * may then be too low, never too high, and what it lacks is among the irregular accesses. */
#pragma once

#include "reports/profile/profile.h"

enum { STRIDES_FOLLOWED = 8 };

typedef struct {
    uint64_t count;
    DataMisses misses;
} StrideCount;

/* It starts as all zeros. */
typedef struct {
    uint64_t last;
    int64_t current; /* the stride of `recent` */
    StrideCount *recent;
    uint32_t used, hand;
    uint64_t digests; /* a byte for each stride, so that all can be compared at once */
    int64_t strides[STRIDES_FOLLOWED];
    StrideCount counts[STRIDES_FOLLOWED];
    uint64_t doubts[STRIDES_FOLLOWED]; /* when they equal its count, a stride is dropped */
    StrideCount irregular;
} Strides;

/* Makes the next access, which is to be at `address`, a first one. */
void strides_restart(Strides *strides, uint64_t address);

StrideCount *strides_change(Strides *strides, int64_t stride);

/* Counts an access, and returns where its misses go. */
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

/* Appends copies of `row` with the counts filled in. */
void strides_list(const Strides *strides, ProfileStride row, GArray *rows);
/* Puts such rows in order, sums those that belong together, and folds in the rare. */
void strides_settle(GArray *rows);
