/* What the analysis of single accesses keeps for one basic block in one thread: a probe for each
 * memory operand, and a quick test of whether the code is in the instruction cache. */
#pragma once

#include "driver/analysis/accesses/access_streams.h"
#include "driver/objects/cache_model.h"

/* One memory operand of a basic block, and what it last accessed. */
typedef struct {
    /* If the entry has an extent, all of that belongs to the stream's data object. The entry's span
     * is narrowed to bytes that are in the footprint already. */
    InlineCacheEntry entry;
    AccessStream *stream;
    /* The stack that it last accessed, if that stack's variables are told apart, or NULL. */
    Extent *stack;
    /* The instruction's index in the basic block, and the operand's index in the instruction. */
    uint8_t position, operand;
} Probe;

typedef struct {
    /* While these two ways of I1 hold these lines, a fetch of the basic block hits and changes
     * nothing. */
    const uint64_t *first_way, *last_way;
    uint64_t first_line, last_line;
    Probe *end;
    Probe probes[]; /* These are ordered by instruction, with loads before stores. */
} InstrumentedBlock;

/* `i1` has no lines if caches are not simulated. */
InstrumentedBlock *instrumented_block_new(const BasicBlock *block, const CacheLevel *i1);
/* The extents that its probes remember must still exist. */
void instrumented_block_free(InstrumentedBlock *instrumented);

static inline bool instrumented_block_is_fetched(const InstrumentedBlock *instrumented)
{
    return *instrumented->first_way == instrumented->first_line &&
           *instrumented->last_way == instrumented->last_line;
}

/* Fetches the basic block if all of it hits, and returns whether it did. The order of such a fetch
 * among the data accesses does not matter. */
bool instrumented_block_fetch_if_held(const InstrumentedBlock *instrumented, CacheLevel *i1);
