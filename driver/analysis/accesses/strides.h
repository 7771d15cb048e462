/* Counts strides: the distances between the successive accesses of one memory operand to one data
 * object.
 *
 * Up to STRIDES_FOLLOWED strides are followed at a time, and the counts are exact while there are
 * no more than that. Beyond it, a rare stride gives way to a new one, as in the algorithm of Misra
 * and Gries. A count may then be too low, but never too high, and what it lacks is among the
 * irregular accesses. */
#pragma once

#include "driver/util/slabs.h"
#include "reports/profile/profile.h"

enum {
    STRIDES_FOLLOWED = 8,
    STRIDES_IRREGULAR = STRIDES_FOLLOWED, /* This slot counts the accesses that have no other. */
    STRIDES_ALIGNMENT = 64,
};

typedef struct {
    uint64_t count;
    DataMisses misses;
} StrideCount;

/* A Strides starts as all zeros, but for `object` and `size`. */
typedef struct {
    _Alignas(STRIDES_ALIGNMENT) uint64_t last;
    uint64_t digests; /* A one-byte hash of each stride, so that all can be compared at once. */
    uint32_t object;  /* The data object's id. */
    uint16_t size;    /* The operand's size. */
    uint8_t used, next_victim;
    /* The count of stride 0, or NULL. The caller sets this, and it is reset if that slot is lost.
     */
    uint64_t *repeats;
    DataMisses *misses; /* The misses of each slot, or NULL until there is one. */
    struct {
        int64_t stride;
        uint64_t count;
    } slots[STRIDES_FOLLOWED + 1];
    /* A stride that has no slot adds one to each of these in turn. When one reaches its slot's
     * count, that slot's stride is dropped. */
    uint64_t decrements[STRIDES_FOLLOWED];
} Strides;

/* Makes the next access, which must be at `address`, count as a first access, which has no
 * stride. */
void strides_restart(Strides *strides, uint64_t address);

/* A digest is never 0, because 0 marks an unused slot. */
static inline uint64_t stride_digest(int64_t stride)
{
    return (uint64_t)stride * UINT64_C(0x9e3779b97f4a7c15) >> 57 | 0x80;
}

/* Returns a word that has the top bit set in each byte whose slot has the stride's digest, and
 * perhaps in some bytes above the lowest of those. */
static inline uint64_t strides_match(const Strides *strides, int64_t stride)
{
    const uint64_t ones = UINT64_MAX / 0xff;
    const uint64_t differences = strides->digests ^ stride_digest(stride) * ones;
    return (differences - ones) & ~differences & ones << 7;
}

/* The slow path of strides_step(), for a stride that is not in the first slot that matches. */
uint32_t strides_find_slot(Strides *strides, int64_t stride);

/* Counts an access, and returns its slot. No branch here depends on whether the stride is the same
 * as the last one, since that would often be mispredicted. */
static inline uint32_t strides_step(Strides *strides, uint64_t address)
{
    const int64_t stride = (int64_t)(address - strides->last);
    strides->last = address;
    const uint64_t matches = strides_match(strides, stride);
    uint32_t slot = 0;
    if (G_UNLIKELY(!matches ||
                   strides->slots[slot = (uint32_t)__builtin_ctzll(matches) / 8].stride != stride))
        slot = strides_find_slot(strides, stride);
    strides->slots[slot].count++;
    return slot;
}

/* `slabs` provides the memory for the stream's misses. */
static inline void strides_add_miss(Strides *strides, uint32_t slot, bool in_last_level,
                                    Slabs *slabs)
{
    if (G_UNLIKELY(!strides->misses))
        strides->misses = slabs_take(slabs, G_N_ELEMENTS(strides->slots) * sizeof(DataMisses));
    strides->misses[slot].d1++;
    if (G_UNLIKELY(in_last_level))
        strides->misses[slot].ll++;
}

StrideCount strides_total(const Strides *strides);

/* Appends a copy of `row` for each stride, and one for the irregular accesses, with their
 * counts. */
void strides_list(const Strides *strides, ProfileStride row, GArray *rows);
/* Sorts such rows, sums those of the same operand, data object and stride, and counts rare strides
 * as irregular. */
void strides_combine(GArray *rows);
