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
    GArray *frames; /* ProfileFrame, innermost first, inlined ones included */
} ProfileStack;

/* Exact sums over a set of heap blocks, whether or not `allocations` has room for each. */
typedef struct {
    uint64_t blocks, bytes;
    uint64_t untouched_blocks, untouched_bytes; /* made in the region and never accessed there */
    Traffic traffic;
    DataMisses misses;
} HeapBlockTotals;

typedef struct {
    ProfileFrame frame; /* the first in the user's own code */
    HeapBlockTotals totals;
    uint64_t reallocations; /* how many of the blocks replaced an older one */
} ProfileSite;

typedef struct {
    uint64_t blocks, bytes;
} HeapAmount;

/* The heap blocks that one call stack made. */
typedef struct {
    uint32_t site;
    uint32_t stack;        /* PROFILE_NONE if there was no room for its frames */
    const char *allocator; /* NULL if there were several */
    HeapBlockTotals totals;
    uint64_t lifetimes; /* the sum of died - born, which stops at 2^63 - 1 */
    HeapAmount unfreed;
    /* Like the heap's peak, these take in blocks that the region neither made nor touched. */
    HeapAmount peak, at_heap_peak;
} ProfileOrigin;

typedef struct {
    uint64_t min_size, max_size; /* both included */
    HeapBlockTotals totals;
} ProfileSizeClass;

typedef struct {
    uint64_t id; /* from 1, in order of allocation over the whole program */
    uint64_t address, size;
    const char *allocator; /* "malloc", "operator new[]" */
    uint32_t site, stack, thread;
    uint64_t replaces;   /* the id of the block that realloc ended to make this one, or 0 */
    uint64_t born, died; /* instructions counted by then; `died` is the total if never freed */
    bool made_in_region, freed;
    Traffic traffic;
    DataMisses misses;
} ProfileAllocation;

typedef struct {
    HeapBlockTotals totals;           /* of all blocks that the region made or touched */
    uint64_t peak_bytes, peak_blocks; /* most live at once, over the whole program */
    uint64_t peak_time;               /* instructions counted when peak_bytes was last reached */

    GArray *allocations;  /* ProfileAllocation, by id; the most accessed if there are too many */
    GArray *sites;        /* ProfileSite */
    GArray *size_classes; /* ProfileSizeClass, ascending */
    GArray *stacks;       /* ProfileStack */
    GArray *origins;      /* ProfileOrigin */
} ProfileHeap;

/* The second part is `origins` and `peak_time`, which early profiles lack. */
extern const ProfilePart heap_part, heap_origins_part;

/* Makes a merge of these heaps keep the rows of the `limit` most accessed blocks. It comes before
 * the merge, so that only those blocks and their stacks are ever copied. */
void profile_heap_limit_merge(Merger *merger, const ProfileHeap *const *heaps, size_t count,
                              uint32_t limit);

/* For `lifetimes`. Neither may be above 2^63 - 1. */
static inline uint64_t lifetimes_sum(uint64_t a, uint64_t b)
{
    return MIN(a + b, INT64_MAX);
}
