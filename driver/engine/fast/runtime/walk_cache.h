/* Remembers a thread's recent stack walks, so that most allocations need none.
 *
 * The outcome of a walk depends only on the words that it reads: saved registers, stack slots and
 * unwinding rules. The cache keeps those reads, and a walk is reused if all of them would give the
 * same again. Nothing therefore has to be invalidated when a library is unloaded, or when another
 * thread takes the context over. The check is much quicker than a walk, because its loads do not
 * depend on each other. */
#pragma once

#include "driver/engine/fast/runtime/shared.h"

enum {
    WALK_SET_BITS = 6,
    WALK_WAYS = 4,
    /* Each frame takes its return address, its rule, a frame pointer and a word that this points
     * to. The stack pointer is read once. */
    WALK_MAX_READS = 4 * CALL_FRAMES + 1,
};

typedef struct {
    const volatile uint64_t *place;
    uint64_t value;
} WalkRead;

typedef struct {
    /* The count is 0 while the walk is being written, since the thread may be taken out of it. */
    uint32_t read_count;
    uint32_t frame_count;
    uint64_t frames[CALL_FRAMES];
    WalkRead reads[WALK_MAX_READS];
    uint64_t cfas[CALL_FRAMES];
} Walk;

typedef struct {
    uint32_t replaced; /* The number of walks that have been replaced, which chooses the next. */
    Walk ways[WALK_WAYS];
} WalkSet;

_Static_assert(sizeof(WalkSet) << WALK_SET_BITS <= CONTEXT_COUNTERS - CONTEXT_WALKS, "");
_Static_assert(CONTEXT_RING + SEGMENTS * SEGMENT_SIZE + SEGMENT_START <= CONTEXT_WALKS, "");

SHARED_INLINE WalkSet *walk_cache_set(ThreadContext *context, uint64_t sp, uint64_t return_address)
{
    WalkSet *sets = (WalkSet *)(void *)((uint8_t *)context + CONTEXT_WALKS);
    return &sets[(sp + return_address) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - WALK_SET_BITS)];
}

/* The reads are repeated in their order, so this reads nothing that a new walk would not. */
SHARED_INLINE bool walk_is_current(const Walk *walk)
{
    const WalkRead *end = walk->reads + walk->read_count;
    for (const WalkRead *read = walk->reads; read < end; read++)
        if (*read->place != read->value)
            return false;
    return walk->read_count > 0;
}

/* Returns a walk that a new one would repeat, or NULL. */
SHARED_INLINE const Walk *walk_cache_find(const WalkSet *set)
{
    for (const Walk *walk = set->ways; walk < set->ways + WALK_WAYS; walk++)
        if (walk_is_current(walk))
            return walk;
    return NULL;
}

/* Returns the place for a new walk. Storing its `read_count` enters it in the cache. */
SHARED_INLINE Walk *walk_cache_replace(WalkSet *set)
{
    Walk *walk = &set->ways[set->replaced++ % WALK_WAYS];
    walk->read_count = 0;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return walk;
}

/* Reads a word, and appends that read to a walk's at `*end`. */
SHARED_INLINE uint64_t walk_read(WalkRead **end, const volatile uint64_t *place)
{
    const uint64_t value = *place;
    (*end)->place = place;
    (*end)++->value = value;
    return value;
}
