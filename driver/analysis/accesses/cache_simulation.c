#include "driver/analysis/accesses/cache_simulation.h"

void simulation_begin(CacheSimulation *simulation, const EventContext *context, Core *core,
                      const BlockShapes *shapes)
{
    simulation->context = context;
    simulation->core = core;
    simulation->fetches = shapes->fetches.items;
    simulation->first_waiting = simulation->last_waiting = simulation->waiting;
}

void simulation_fetch_any(CacheSimulation *simulation, const BlockShape *shape, const Run *run,
                          size_t position)
{
    Core *core = simulation->core;
    Fetch *fetch = &simulation->fetches[shape->first_fetch];
    do {
        if (!cache_misses(&core->i1, fetch->address, fetch->length))
            continue;
        __builtin_prefetch(
            cache_set(core->ll, (fetch->address + fetch->length - 1) >> core->ll->line_bits));
        *simulation->last_waiting++ = (FetchMiss){fetch, run, position + fetch->probes_before};
    } while (!(fetch++)->is_last);
}

void simulation_catch_up(CacheSimulation *simulation, size_t position)
{
    FetchMiss *miss = simulation->first_waiting;
    for (; miss < simulation->last_waiting && miss->position <= position; miss++) {
        Fetch *fetch = miss->fetch;
        const bool missed = cache_misses(simulation->core->ll, fetch->address, fetch->length);
        data_misses_add(&fetch->misses, &(DataMisses){1, missed});
        CacheCounters *sum = &context_counters(simulation->context, miss->run)->cache;
        sum->i1++;
        sum->ll += missed;
        sum->ll_fetches += missed;
    }
    simulation->first_waiting = miss;
}

void simulation_end(CacheSimulation *simulation)
{
    simulation_catch_up(simulation, SIZE_MAX);
    simulation->first_waiting = simulation->last_waiting = simulation->waiting;
}
