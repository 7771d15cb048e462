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

static void touch(const Core *core, CacheLevel *first_level, uint64_t address, uint32_t size)
{
    if (cache_misses(first_level, address, size))
        cache_misses(core->ll, address, size);
}

static void warm_with_data(Core *core, const Instruction *instruction, const uint64_t *values)
{
    Access all[INSTRUCTION_MAX_ACCESSES];
    const uint32_t count = instruction_accesses(instruction, values, true, all);
    const uint64_t elements = instruction->shape == SHAPE_REPEATED && count > 0 ? all->count : 1;
    for (uint64_t n = 0; n < elements; n++) {
        for (int reads = 1; reads >= 0; reads--) {
            for (const Access *access = all; access < all + count; access++) {
                const Access touched = access_touched(access);
                const uint64_t element = access->descending ? elements - 1 - n : n;
                if (access->reads == reads)
                    touch(core, &core->d1, touched.address + element * access->size, touched.size);
            }
        }
    }
}

void simulation_warm(Core *core, const Run *runs, size_t count)
{
    for (const Run *run = runs; run < runs + count; run++) {
        const uint64_t *values = run->values;
        for (uint32_t i = 0; i < run->block->length; i++) {
            const Site *site = run->block->sites[i];
            touch(core, &core->i1, site->address, site->instruction.length);
            if (site->instruction.operand_count > 0)
                warm_with_data(core, &site->instruction, values);
            values += instruction_value_count(&site->instruction, true);
        }
    }
}
