/* Most runs go to listed_accesses.h. The rest, and the turns of a loop, are taken here, one access
 * at a time. */
#include "driver/analysis/accesses/access_loop.h"

#include "driver/analysis/accesses/listed_accesses.h"
#include "driver/analysis/accesses/probe_access.h"

enum { LOOKAHEAD = 4, LONG_LOOP = 1024 };

AccessLoop *access_loop_new(AnalysisSetup *setup, Footprint *footprint)
{
    setup->address_map->is_charged_singly = true;
    AccessLoop *loop = g_new0(AccessLoop, 1);
    loop->options = setup->options;
    loop->has_fields = setup->options->parts[PART_FIELDS];
    loop->address_map = setup->address_map;
    loop->objects = objects_new(setup);
    loop->streams = streams_new();
    loop->offset_cache = loop->has_fields ? g_new0(OffsetCache, 1) : NULL;
    loop->queue = stream_queue_new(footprint);
    loop->bytes = g_array_new(FALSE, FALSE, sizeof(QueuedAccess));
    return loop;
}

void access_loop_free(AccessLoop *loop)
{
    stream_queue_free(loop->queue);
    objects_free(loop->objects);
    streams_free(loop->streams);
    g_free(loop->offset_cache);
    shapes_clear(&loop->shapes);
    g_clear_pointer(&loop->pieces, g_array_unref);
    g_array_unref(loop->bytes);
    g_free(loop);
}

static G_GNUC_NO_INLINE uint64_t take_any_miss(AccessLoop *loop, Probe *probe, const Run *run,
                                               uint64_t address, Missed missed)
{
    return take_miss(loop, settings_of(loop), probe, run, address, missed);
}

/* Takes an access that has been through the caches, with branches. */
static inline __attribute__((always_inline)) void take_now(AccessLoop *loop, LoopSettings settings,
                                                           Probe *probe, const Run *run,
                                                           uint64_t address, Missed missed)
{
    bool hits = !settings.has_trace;
    if (hits && settings.has_fields)
        hits =
            !missed &&
            take_known_offset(
                probe, look_up_offset(loop, probe, replay_sp(loop->context->replay, run), address));
    else if (hits)
        hits = take_hit(probe, address);
    if (G_UNLIKELY(!hits)) {
        const uint64_t target = take_any_miss(loop, probe, run, address, missed);
        stream_queue_add(loop->queue, (QueuedAccess){address, target});
        queue_bytes(loop);
        return;
    }
    if (missed)
        count_misses(probe->entry.extent, missed);
    stream_queue_add(loop->queue, (QueuedAccess){address, (uintptr_t)probe->strides + missed});
}

/* `position` is as in cache_simulation.h. */
static inline Missed simulate(AccessLoop *loop, const Probe *probe, const Run *run, size_t position,
                              uint64_t address)
{
    return loop->core->ll ? simulation_access(&loop->simulation, run, position, address,
                                              probe->entry.size, probe->reads)
                          : MISSED_NONE;
}

static G_GNUC_NO_INLINE void take_one(AccessLoop *loop, Probe *probe, const Run *run,
                                      size_t position, uint64_t address)
{
    take_now(loop, settings_of(loop), probe, run, address,
             simulate(loop, probe, run, position, address));
}

/* Takes an access of a walk through memory that is too long for the OffsetCache. */
static inline void take_streamed(AccessLoop *loop, Probe *probe, const Run *run, size_t position,
                                 uint64_t address)
{
    const FieldProbe *fields = loop->has_fields ? probe_fields(probe) : NULL;
    const uint64_t sp = fields ? replay_sp(loop->context->replay, run) : 0;
    if (!fields || loop->options->on_trace || !is_in_entry(probe, address) ||
        !object_range_holds(&fields->range, sp, address) || probe->strides != probe->last_strides) {
        take_one(loop, probe, run, position, address);
        return;
    }
    const Missed missed = simulate(loop, probe, run, position, address);
    probe->entry.hits++;
    if (missed)
        count_misses(probe->entry.extent, missed);
    offset_cache_bypass(loop->objects, probe, loop->user, address,
                        field_offset(fields, sp, address), missed);
    stream_queue_add(loop->queue, (QueuedAccess){address, (uintptr_t)probe->strides + missed});
}

/* Takes the accesses of an instruction that repeats. Its operands take turns, element by element.
 */
static void take_elements(AccessLoop *loop, Probe *probes, const Run *run, const Access *all,
                          uint32_t count)
{
    for (uint64_t n = 0; count > 0 && n < all[0].count; n++) {
        for (Probe *probe = probes; probe < probes + count; probe++) {
            const Access *access = &all[probe->key % 2];
            const uint64_t element = access->descending ? access->count - 1 - n : n;
            take_streamed(loop, probe, run, 0, access->address + element * access->size);
        }
    }
}

static void take_irregular(AccessLoop *loop, Probe *probes, const Run *run)
{
    const Instruction *instruction = &run->block->sites[0]->instruction;
    Access all[INSTRUCTION_MAX_ACCESSES];
    const uint32_t count = instruction_accesses(instruction, run->values, true, all);
    if (instruction->shape == SHAPE_REPEATED) {
        take_elements(loop, probes, run, all, count);
        return;
    }
    /* There is only one probe: all of a gather's accesses belong to one operand, and no other
     * masked instruction has two. */
    for (uint32_t i = 0; i < count; i++) {
        const Access touched = access_touched(&all[i]);
        const Missed missed = loop->core->ll
                                  ? simulation_access(&loop->simulation, run, 0, touched.address,
                                                      touched.size, probes->reads)
                                  : MISSED_NONE;
        const uint64_t target = single_access_take(loop, probes, run, &all[i], missed);
        stream_queue_add(loop->queue, (QueuedAccess){all[i].address, target});
    }
}

/* Takes any run, by itself. */
static void take_run(AccessLoop *loop, const Run *run)
{
    const BlockShape *shape = (const BlockShape *)loop->shapes.shapes.items + run_block_id(run);
    Probe *probes = probes_of(loop, firsts_of(loop), shape, run);
    simulation_begin(&loop->simulation, loop->context, loop->core, &loop->shapes);
    if (loop->core->ll)
        simulation_fetch(&loop->simulation, &loop->core->i1, shape, run, 0);
    if (run->block->irregular)
        take_irregular(loop, probes, run);
    for (size_t i = 0; !run->block->irregular && i < shape->probe_count; i++)
        take_one(loop, &probes[i], run, i, run->values[probes[i].entry.value]);
    simulation_end(&loop->simulation);
    queue_bytes(loop);
}

void access_loop_take(AccessLoop *loop, const EventContext *context, Core *core, const Run *runs,
                      size_t count, bool has_next)
{
    loop->context = context;
    loop->core = core;
    ID_TABLE_ITEMS(&core->probes.firsts, Probe *, 2 * loop->shapes.count);
    const bool has_trace = loop->options->on_trace;
    for (size_t i = 0; i < count; i++) {
        if (!has_trace && (i += listed_accesses_take(loop, runs + i, count - i)) == count)
            break;
        take_run(loop, &runs[i]);
        if (has_trace)
            trace_add_exit(loop->options, context, &runs[i], i + 1 < count || has_next);
    }
}

/* Here every branch is well predicted, so the accesses are not listed first. */
static inline __attribute__((always_inline)) void
take_repeats(AccessLoop *loop, LoopSettings settings, CacheLevel d1, const Repeats *repeats)
{
    const Run *run = repeats->first;
    const BlockShape *shape = (const BlockShape *)loop->shapes.shapes.items + run_block_id(run);
    Probe *probes = probes_of(loop, firsts_of(loop), shape, run);
    const size_t count = shape->probe_count;
    const CacheLevel i1 = loop->core->i1;
    const uint64_t *values = run->values;
    for (size_t n = 0; n < repeats->count; n++, values += repeats->stride) {
        if (settings.has_caches)
            simulation_fetch(&loop->simulation, &i1, shape, run, 0);
        for (size_t i = 0; i < count; i++) {
            Probe *probe = &probes[i];
            const uint64_t address = values[probe->entry.value];
            Missed missed = MISSED_NONE;
            if (settings.has_caches && cache_misses(&d1, address, probe->entry.size)) {
                /* The simulated last level does not fit in the real cache. */
                const size_t ahead = MIN(LOOKAHEAD, repeats->count - 1 - n) * repeats->stride;
                const CacheLevel *ll = loop->core->ll;
                __builtin_prefetch(
                    cache_set(ll, values[ahead + probe->entry.value] >> ll->line_bits));
                missed = simulation_take_miss(&loop->simulation, run, i, address, probe->entry.size,
                                              probe->reads);
            }
            take_now(loop, settings, probe, run, address, missed);
        }
        if (settings.has_caches &&
            G_UNLIKELY(loop->simulation.last_waiting != loop->simulation.waiting))
            simulation_end(&loop->simulation);
    }
}

static void stream_repeats(AccessLoop *loop, const Repeats *repeats)
{
    const Run *run = repeats->first;
    const BlockShape *shape = (const BlockShape *)loop->shapes.shapes.items + run_block_id(run);
    Probe *probes = probes_of(loop, firsts_of(loop), shape, run);
    for (size_t n = 0; n < repeats->count; n++) {
        const uint64_t *values = run->values + n * repeats->stride;
        if (loop->core->ll)
            simulation_fetch(&loop->simulation, &loop->core->i1, shape, run, 0);
        for (size_t i = 0; i < shape->probe_count; i++)
            take_streamed(loop, &probes[i], run, i, values[probes[i].entry.value]);
        simulation_end(&loop->simulation);
    }
}

void access_loop_repeat(AccessLoop *loop, const EventContext *context, Core *core,
                        const Repeats *repeats)
{
    loop->context = context;
    loop->core = core;
    simulation_begin(&loop->simulation, context, core, &loop->shapes);
    if (loop->has_fields && repeats->count >= LONG_LOOP)
        stream_repeats(loop, repeats);
    else if (is_usual(loop))
        take_repeats(loop, (LoopSettings){.has_caches = true}, usual_d1(loop), repeats);
    else
        take_repeats(loop, settings_of(loop), core->d1, repeats);
}
