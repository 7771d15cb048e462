/* A walk through a list often reads a node's value before its link. The value's load then has the
 * miss, though it is the link's load that waits. So each time that a load chases a pointer to an
 * unforeseen address and hits, one other miss in that data object is taken to be dependent. */
#include "reports/diff/miss_kinds.h"

#include <stdlib.h>

#include "reports/diff/side.h"

/* Prefetchers follow shorter strides than this. */
enum { PREFETCHED_STRIDE = 2048 };

static bool is_short(const ProfileStride *stride)
{
    return stride->regular && llabs(stride->stride) < PREFETCHED_STRIDE;
}

static bool chases(const Profile *profile, const ProfileStride *stride)
{
    return diff_instruction(profile, stride->instruction)->chases_pointers;
}

/* Moves at most so many of an instruction's overlapped misses to another kind. */
static void move(SortedMisses *sorted, MissKind to, DataMisses misses)
{
    DataMisses *from = &sorted->of[MISS_OVERLAPPED];
    misses = (DataMisses){MIN(misses.d1, from->d1), MIN(misses.ll, from->ll)};
    *from = (DataMisses){from->d1 - misses.d1, from->ll - misses.ll};
    data_misses_add(&sorted->of[to], &misses);
}

static bool is_unforeseen(const Profile *profile, const ProfileStride *stride)
{
    return stride->instruction != PROFILE_NONE && stride->object < profile->objects.rows->len &&
           !is_short(stride);
}

static void find_misses_before_links(const Profile *profile, SortedMisses *sorted)
{
    const GArray *strides = profile->objects.strides;
    uint64_t *hits = g_new0(uint64_t, profile->objects.rows->len + 1);
    for (uint32_t i = 0; i < strides->len; i++) {
        const ProfileStride *stride = &g_array_index(strides, ProfileStride, i);
        if (is_unforeseen(profile, stride) && chases(profile, stride))
            hits[stride->object] += stride->count - MIN(stride->count, stride->misses.d1);
    }
    for (uint32_t i = 0; i < strides->len; i++) {
        const ProfileStride *stride = &g_array_index(strides, ProfileStride, i);
        if (!is_unforeseen(profile, stride) || chases(profile, stride))
            continue;
        const uint64_t count = MIN(stride->misses.d1, hits[stride->object]);
        hits[stride->object] -= count;
        move(&sorted[stride->instruction], MISS_DEPENDENT,
             (DataMisses){count, MIN(count, stride->misses.ll)});
    }
    g_free(hits);
}

SortedMisses *miss_kinds_sort(const Profile *profile, bool has_dataflow)
{
    SortedMisses *sorted = g_new0(SortedMisses, profile->instructions->len + 1);
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const CacheCounters *own = &diff_instruction(profile, i)->counters.cache;
        sorted[i].of[MISS_OVERLAPPED] = (DataMisses){own->d1, own->ll - own->ll_fetches};
    }
    for (uint32_t i = 0; i < profile->objects.strides->len; i++) {
        const ProfileStride *stride = &g_array_index(profile->objects.strides, ProfileStride, i);
        if (stride->instruction != PROFILE_NONE && is_short(stride) && stride->stride != 0)
            move(&sorted[stride->instruction], MISS_PREFETCHED, stride->misses);
    }
    if (!has_dataflow)
        return sorted;
    for (uint32_t i = 0; i < profile->instructions->len; i++)
        if (diff_instruction(profile, i)->chases_pointers)
            move(&sorted[i], MISS_DEPENDENT, sorted[i].of[MISS_OVERLAPPED]);
    find_misses_before_links(profile, sorted);
    return sorted;
}
