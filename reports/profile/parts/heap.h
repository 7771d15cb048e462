/* The parts of a profile that describe heap blocks: one by one, and summed by size, site and call
 * stack.
 *
 * In a merge allocations stay apart. Their ids continue from the highest of the earlier profiles,
 * and `born` and `died` from those profiles' instructions, so a block that was never freed dies
 * with its own process. Peaks are those of the highest single profile. */
#pragma once

#include "reports/profile/parts/cache.h"
#include "reports/profile/parts/common.h"

typedef struct {
    GArray *frames; /* Each is a ProfileFrame, innermost first. Inlined calls have frames too. */
} ProfileStack;

/* Exact sums over a set of heap blocks, whether or not `allocations` has room for each. */
typedef struct {
    uint64_t blocks, bytes;
    /* These blocks were allocated in the region, and never accessed there. */
    uint64_t untouched_blocks, untouched_bytes;
    Traffic traffic;
    DataMisses misses;
} HeapBlockTotals;

typedef struct {
    ProfileFrame frame; /* This is the innermost frame in the user's own code. */
    HeapBlockTotals totals;
    uint64_t reallocations; /* This many of the blocks replaced an older one. */
} ProfileSite;

typedef struct {
    uint64_t blocks, bytes;
} HeapAmount;

/* The heap blocks that one call stack made. */
typedef struct {
    uint32_t site;
    uint32_t stack;        /* The stack is PROFILE_NONE if there was no room for its frames. */
    const char *allocator; /* The allocator is NULL if there were several. */
    HeapBlockTotals totals;
    uint64_t lifetimes; /* This is the sum of died - born, capped at 2^63 - 1. */
    HeapAmount unfreed;
    /* Like the heap's peak, these include blocks that the region neither allocated nor touched. */
    HeapAmount peak, at_heap_peak;
} ProfileOrigin;

typedef struct {
    uint64_t min_size, max_size; /* Both bounds are inclusive. */
    HeapBlockTotals totals;
} ProfileSizeClass;

typedef struct {
    uint64_t id; /* Blocks are numbered from 1, in order of allocation over the whole program. */
    uint64_t address, size;
    const char *allocator; /* Examples are "malloc" and "operator new[]". */
    uint32_t site, stack, thread;
    uint64_t replaces; /* This is the id of the block that realloc replaced with this one, or 0. */
    /* These times are in counted instructions. A block that was never freed dies at the total. */
    uint64_t born, died;
    bool made_in_region, freed;
    Traffic traffic;
    DataMisses misses;
} ProfileAllocation;

typedef struct {
    HeapBlockTotals totals; /* These cover all blocks that the region allocated or touched. */
    /* These are the most that were live at once, over the whole program. */
    uint64_t peak_bytes, peak_blocks;
    /* This many instructions had been counted when peak_bytes was last reached. */
    uint64_t peak_time;

    /* Each is a ProfileAllocation, in order of id. If there are too many, only the most accessed
     * are kept. */
    GArray *allocations;
    GArray *sites;        /* ProfileSite */
    GArray *size_classes; /* Each is a ProfileSizeClass, smallest first. */
    GArray *stacks;       /* ProfileStack */
    GArray *origins;      /* ProfileOrigin */
} ProfileHeap;

/* heap_origins_part stands for `origins` and `peak_time`, which profiles from early versions
 * lack. */
extern const ProfilePart heap_part, heap_origins_part;

/* Makes a merge of these heaps keep the rows of only the `limit` most accessed blocks. Call it
 * before the merge, so that only those blocks and their stacks are ever copied. */
void profile_heap_limit_merge(Merger *merger, const ProfileHeap *const *heaps, size_t count,
                              uint32_t limit);

/* Adds two values of `lifetimes`, and caps the sum. Neither may be above 2^63 - 1. */
static inline uint64_t lifetimes_sum(uint64_t a, uint64_t b)
{
    return MIN(a + b, INT64_MAX);
}
