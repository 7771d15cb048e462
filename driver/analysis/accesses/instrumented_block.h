/* A block's way through the analysis of single accesses, as one thread takes it. */
#pragma once

#include "driver/analysis/accesses/streams.h"
#include "driver/objects/cache.h"

/* An operand of a block, and what it last accessed. */
typedef struct {
    /* While it is open, its extent is all the stream's object. Its span is narrowed to bytes that
     * are in the footprint already. */
    InlineCacheEntry entry;
    AccessStream *stream;
    Extent *stack;             /* if that was in a stack whose variables are told apart */
    uint8_t position, operand; /* of its instruction in the block, and of itself in that */
} Probe;

typedef struct {
    /* While these two ways of I1 hold these lines, fetching the block hits and changes nothing. */
    const uint64_t *first_way, *last_way;
    uint64_t first_line, last_line;
    Probe *end;
    Probe probes[]; /* by instruction, and loads before stores */
} InstrumentedBlock;

/* `i1` has no lines if there is no simulation. */
InstrumentedBlock *instrumented_block_new(const BasicBlock *block, const CacheLevel *i1);
/* Its extents must still exist. */
void instrumented_block_free(InstrumentedBlock *instrumented);

static inline bool instrumented_block_is_fetched(const InstrumentedBlock *instrumented)
{
    return *instrumented->first_way == instrumented->first_line &&
           *instrumented->last_way == instrumented->last_line;
}

/* Fetches the block if all of it hits, so that its order among the accesses does not matter. */
bool instrumented_block_fetch_if_held(const InstrumentedBlock *instrumented, CacheLevel *i1);
