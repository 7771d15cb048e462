/* Takes a batch of runs through one core's caches.
 *
 * I1 and D1 do not affect each other, so all of the batch's fetches go through I1 first. Their
 * misses then wait, to reach the last level in their proper order among the data accesses. An
 * access's position is the number of the batch's probes that come before it. */
#pragma once

#include "driver/analysis/accesses/block_probes.h"
#include "driver/analysis/accesses/core_caches.h"

typedef struct {
    Fetch *fetch;
    const Run *run;
    size_t position;
} FetchMiss;

typedef struct {
    const EventContext *context;
    Core *core;
    Fetch *fetches;
    FetchMiss *first_waiting, *last_waiting; /* The latter is just past the last. */
    FetchMiss waiting[BATCH_MAX_RUNS * BLOCK_MAX_LENGTH];
} CacheSimulation;

void simulation_begin(CacheSimulation *simulation, const EventContext *context, Core *core,
                      const BlockShapes *shapes);
/* Takes the waiting misses to the last level. Positions then begin at 0 again. */
void simulation_end(CacheSimulation *simulation);

/* Takes runs through the caches, and counts nothing. */
void simulation_warm(Core *core, const Run *runs, size_t count);

/* The slow path of simulation_fetch(). */
void simulation_fetch_any(CacheSimulation *simulation, const BlockShape *shape, const Run *run,
                          size_t position);

/* `i1` is the core's, or a copy of it. */
static inline void simulation_fetch(CacheSimulation *simulation, const CacheLevel *i1,
                                    const BlockShape *shape, const Run *run, size_t position)
{
    /* A line that is the most recently used of its set hits, and changes nothing. */
    if (G_UNLIKELY((*cache_set(i1, shape->first_line) ^ shape->first_line) |
                   (*cache_set(i1, shape->last_line) ^ shape->last_line)))
        simulation_fetch_any(simulation, shape, run, position);
}

/* Takes the waiting misses up to a position to the last level. */
void simulation_catch_up(CacheSimulation *simulation, size_t position);

/* Takes a data access that has missed in D1 on to the last level, and adds its misses to the run's
 * counters. An operand that reads and writes misses as a load. */
static inline __attribute__((always_inline)) Missed
simulation_take_miss(CacheSimulation *simulation, const Run *run, size_t position, uint64_t address,
                     uint32_t size, bool reads)
{
    if (simulation->first_waiting != simulation->last_waiting)
        simulation_catch_up(simulation, position);
    CacheCounters *sum = &context_counters(simulation->context, run)->cache;
    sum->d1++;
    sum->d1_stores += !reads;
    if (G_LIKELY(!cache_misses(simulation->core->ll, address, size)))
        return MISSED_FIRST;
    sum->ll++;
    sum->ll_stores += !reads;
    return MISSED_BOTH;
}

static inline __attribute__((always_inline)) Missed
simulation_access(CacheSimulation *simulation, const Run *run, size_t position, uint64_t address,
                  uint32_t size, bool reads)
{
    if (G_LIKELY(!cache_misses(&simulation->core->d1, address, size)))
        return MISSED_NONE;
    return simulation_take_miss(simulation, run, position, address, size, reads);
}
