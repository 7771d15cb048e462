/* A loop over one run's probes would have its end mispredicted for most runs. So the accesses of
 * many runs are first listed in one array, with no such branch.
 *
 * A branch on whether a probe hits would be mispredicted as well, so take_hits() has none, and
 * lists the misses for a second loop. take_miss() is the general case, and may be given any access.
 */
#include "driver/analysis/accesses/access_loop.h"

#include <string.h>

#include "driver/analysis/accesses/trace.h"

enum { USUAL_WAYS = 8, USUAL_LINE_BITS = 6, LOOKAHEAD = 4 };

/* Some loops are compiled for each of the commonest cases, with these as constants. */
typedef struct {
    bool has_caches, has_fields, has_trace;
} LoopSettings;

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

static inline LoopSettings settings_of(const AccessLoop *loop)
{
    return (LoopSettings){loop->core->ll, loop->has_fields, loop->options->on_trace};
}

static inline void queue_bytes(AccessLoop *loop)
{
    if (G_LIKELY(loop->bytes->len == 0))
        return;
    for (uint32_t i = 0; i < loop->bytes->len; i++)
        stream_queue_add(loop->queue, g_array_index(loop->bytes, QueuedAccess, i));
    g_array_set_size(loop->bytes, 0);
}

static G_GNUC_NO_INLINE uint64_t take_unmasked(AccessLoop *loop, Probe *probe, const Run *run,
                                               uint64_t address, Missed missed)
{
    const Access access = {address, 1, 0, probe->entry.size, probe->reads, probe->writes};
    return single_access_take(loop, probe, run, &access, missed);
}

/* Returns the extent that holds all of an access, or NULL if that is not quickly known. */
static inline Extent *find_extent(const AccessLoop *loop, const Probe *probe, uint64_t address)
{
    if (G_UNLIKELY(!probe->entry.traffic))
        return NULL;
    if (loop->context->in_allocator)
        return &loop->address_map->allocators;
    return shadow_table_find(loop->address_map->shadow, address, probe->entry.size);
}

static inline void count_misses(Extent *extent, Missed missed)
{
    const DataMisses misses = missed_counts(missed);
    data_misses_add(&extent->misses, &misses);
}

/* Finds the data object of an access to a stack whose variables are told apart, and the range in
 * which that holds. The result has no object if the access spans several. */
static inline ObjectPlace find_local(AccessLoop *loop, Probe *probe, const Run *run, Extent *stack,
                                     uint64_t address, ObjectRange *range)
{
    *range = probe_fields(probe)->range;
    const uint64_t sp = replay_sp(loop->context->replay, run);
    if (range->sp_mask && object_range_holds(range, sp, address))
        return (ObjectPlace){range->object, sp + range->base};
    return objects_find_local(loop->objects, loop->context, run, probe_site(probe, run), stack,
                              &(Access){address, .size = probe->entry.size}, range);
}

/* Takes an unmasked access that has been through the caches. Returns its QueuedAccess.target. */
static inline __attribute__((always_inline)) uint64_t take_miss(AccessLoop *loop,
                                                                LoopSettings settings, Probe *probe,
                                                                const Run *run, uint64_t address,
                                                                Missed missed)
{
    InlineCacheEntry *entry = &probe->entry;
    Extent *extent = find_extent(loop, probe, address);
    ObjectPlace place = {extent ? extent->object : NULL};
    ObjectRange range = {.span = UINT64_MAX, .object = place.object};
    if (settings.has_fields && place.object)
        range.base = place.base = extent->start - place.object->bias;
    else if (settings.has_fields && extent && extent->area == AREA_STACK)
        place = find_local(loop, probe, run, extent, address, &range);
    if (G_UNLIKELY(!place.object))
        return take_unmasked(loop, probe, run, address, missed);

    uint32_t flags = missed;
    if (G_UNLIKELY(place.object != probe->last_object))
        flags |= single_access_retarget(loop, probe, run, place.object);
    const uint64_t offset_mask = settings.has_fields ? -(uint64_t)place.object->has_offsets : 0;
    const bool fills = inline_cache_miss(entry, extent);
    if (G_UNLIKELY(fills))
        inline_cache_fill(entry, extent, address);
    if (fills || (settings.has_fields && entry->extent == extent)) {
        probe->strides = probe->last_strides;
        if (settings.has_fields) {
            probe_fields(probe)->range = range;
            probe_fields(probe)->offset_mask = offset_mask;
        }
    }
    if (settings.has_caches)
        count_misses(extent, missed);
    if (settings.has_fields)
        offset_cache_count(loop->offset_cache, loop->objects, probe,
                           (address - place.base) & offset_mask, missed);
    if (settings.has_trace)
        trace_add_access(loop->options, loop->context, probe_site(probe, run), probe->key % 2,
                         address, entry->size, place.object->label);
    return (uintptr_t)probe->last_strides + flags;
}

static inline bool is_in_entry(const Probe *probe, uint64_t address)
{
    return address - probe->entry.start < probe->entry.span;
}

/* With --fields, a hit must also repeat an offset. This finds the entry that would show so. If the
 * access is outside the probe's ranges, the offset is one that no entry has. */
static inline OffsetLookup look_up_offset(const AccessLoop *loop, Probe *probe, uint64_t sp,
                                          uint64_t address)
{
    const FieldProbe *fields = probe_fields(probe);
    const uint64_t offset =
        (address - (sp & fields->range.sp_mask) - fields->range.base) & fields->offset_mask;
    const bool holds =
        is_in_entry(probe, address) & object_range_holds(&fields->range, sp, address);
    return (OffsetLookup){offset_cache_find(loop->offset_cache, probe->strides, offset),
                          offset | ((uint64_t)holds - 1)};
}

/* Counts an access and returns true if it is a lookup. This has no branch. */
static inline bool take_known_offset(Probe *probe, OffsetLookup lookup)
{
    const bool hits =
        (lookup.entry->stream == probe->strides) & (lookup.entry->offset == lookup.offset);
    lookup.entry->count += hits;
    probe->entry.hits += hits;
    return hits;
}

/* Does the same without --fields. */
static inline bool take_hit(Probe *probe, uint64_t address)
{
    const bool hits = is_in_entry(probe, address);
    probe->entry.hits += hits;
    return hits;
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
static G_GNUC_NO_INLINE void take_one(AccessLoop *loop, Probe *probe, const Run *run,
                                      size_t position, uint64_t address)
{
    const Missed missed = loop->core->ll
                              ? simulation_access(&loop->simulation, run, position, address,
                                                  probe->entry.size, probe->reads)
                              : MISSED_NONE;
    take_now(loop, settings_of(loop), probe, run, address, missed);
}

/* Takes the accesses of an irregular instruction. If it repeats, its operands take turns, element
 * by element. */
static void take_irregular(AccessLoop *loop, Probe *probes, const Run *run)
{
    const Instruction *instruction = &run->block->sites[0]->instruction;
    Access all[INSTRUCTION_MAX_ACCESSES];
    const uint32_t count = instruction_accesses(instruction, run->values, true, all);
    /* Otherwise there is only one probe: all of a gather's accesses belong to one operand, and no
     * other masked instruction has two. */
    for (uint32_t i = 0; instruction->shape != SHAPE_REPEATED && i < count; i++) {
        const Access touched = access_touched(&all[i]);
        const Missed missed = loop->core->ll
                                  ? simulation_access(&loop->simulation, run, 0, touched.address,
                                                      touched.size, probes->reads)
                                  : MISSED_NONE;
        const uint64_t target = single_access_take(loop, probes, run, &all[i], missed);
        stream_queue_add(loop->queue, (QueuedAccess){all[i].address, target});
    }
    for (uint64_t n = 0; instruction->shape == SHAPE_REPEATED && count > 0 && n < all[0].count;
         n++) {
        for (Probe *probe = probes; probe < probes + instruction->operand_count; probe++) {
            const Access *access = &all[probe->key % 2];
            const uint64_t element = access->descending ? access->count - 1 - n : n;
            take_one(loop, probe, run, 0, access->address + element * access->size);
        }
    }
}

static inline Probe *probes_of(const AccessLoop *loop, Probe **firsts, const BlockShape *shape,
                               const Run *run)
{
    Probe **first = &firsts[run->outcome & ~1U];
    if (G_UNLIKELY(!*first))
        *first = probes_make(&loop->core->probes, run->block, shape, loop->has_fields);
    return *first;
}

static inline Probe **firsts_of(const AccessLoop *loop)
{
    return (Probe **)loop->core->probes.firsts.items + loop->context->in_allocator;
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

/* Appends a run's accesses at index `at`, LISTED_AHEAD at a time whether or not there are so many.
 */
static inline void list_accesses(AccessLoop *loop, size_t at, Probe *probes, const Run *run,
                                 size_t index, size_t count)
{
    typedef uintptr_t Pair
        __attribute__((vector_size(sizeof(ListedAccess)), aligned(8), may_alias));
    Pair pair = {(uintptr_t)probes, (uintptr_t)run->values};
    const uint64_t indices = index * UINT64_C(0x0001000100010001);
    G_STATIC_ASSERT(sizeof indices == LISTED_AHEAD * sizeof *loop->run_of);
    const size_t end = at + count;
    do {
        memcpy(&loop->run_of[at], &indices, sizeof indices);
#pragma GCC unroll 4
        for (int i = 0; i < LISTED_AHEAD; i++, pair += (Pair){sizeof(Probe), sizeof(uint64_t)})
            *(Pair *)&loop->listed[at++] = pair;
    } while (G_UNLIKELY(at < end));
}

/* Fetches runs and lists their accesses, up to the first run that is not in order. Returns the
 * number of runs, and sets that of the accesses. */
static inline __attribute__((always_inline)) size_t
list_runs(AccessLoop *loop, bool has_caches, const Run *runs, size_t count, size_t *accesses)
{
    const BlockShape *shapes = loop->shapes.shapes.items;
    Probe **firsts = firsts_of(loop);
    const CacheLevel i1 = loop->core->i1;
    size_t at = 0;
    size_t i = 0;
    for (const Run *run = runs; i < count; i++, run++) {
        const BlockShape *shape = &shapes[run_block_id(run)];
        if (G_UNLIKELY(!shape->is_in_order))
            break;
        if (has_caches)
            simulation_fetch(&loop->simulation, &i1, shape, run, at);
        Probe *probes = probes_of(loop, firsts, shape, run);
        __builtin_prefetch(probes);
        list_accesses(loop, at, probes, run, i, shape->probe_count);
        at += shape->probe_count;
    }
    *accesses = at;
    return i;
}

/* The entries are seldom in the real caches, so this loop only prefetches them for the next. */
static void look_up_offsets(AccessLoop *loop, const Run *runs, size_t count)
{
    const LoggedFrames *log = &loop->context->replay->logged;
    const uint16_t *intervals = &log->intervals[runs - log->runs];
    for (size_t i = 0; i < count; i++) {
        const ListedAccess *listed = &loop->listed[i];
        const OffsetLookup lookup = look_up_offset(
            loop, listed->probe, log->sps[intervals[loop->run_of[i]]], *listed->address);
        __builtin_prefetch(lookup.entry);
        loop->lookups[i] = lookup;
    }
}

/* Takes the listed accesses through the caches, and queues them. Those that miss their probe are
 * only queued with their Missed. Returns the end of the list of those. */
static inline __attribute__((always_inline)) const uint32_t *
take_hits(AccessLoop *loop, LoopSettings settings, CacheLevel d1, const Run *runs, size_t count,
          QueuedAccess *queued)
{
    uint32_t *last_miss = loop->misses;
    for (size_t i = 0; i < count; i++) {
        Probe *probe = loop->listed[i].probe;
        const uint64_t address = *loop->listed[i].address;
        queued[i].address = address;
        *last_miss = (uint32_t)i;
        if (!settings.has_caches || G_LIKELY(!cache_misses(&d1, address, probe->entry.size))) {
            last_miss += settings.has_fields ? !take_known_offset(probe, loop->lookups[i])
                                             : !take_hit(probe, address);
            queued[i].target = (uintptr_t)probe->strides;
            continue;
        }
        const Missed missed = simulation_take_miss(&loop->simulation, &runs[loop->run_of[i]], i,
                                                   address, probe->entry.size, probe->reads);
        queued[i].target = (uintptr_t)probe->strides + missed;
        if (!settings.has_fields && take_hit(probe, address))
            count_misses(probe->entry.extent, missed);
        else
            last_miss++;
    }
    return last_miss;
}

static inline __attribute__((always_inline)) void
take_listed(AccessLoop *loop, LoopSettings settings, CacheLevel d1, const Run *runs, size_t count)
{
    QueuedAccess *queued = pipeline_add(&loop->queue->pipeline, count * sizeof *queued);
    if (settings.has_fields)
        look_up_offsets(loop, runs, count);
    const uint32_t *last_miss = take_hits(loop, settings, d1, runs, count, queued);
    for (const uint32_t *miss = loop->misses; miss < last_miss; miss++) {
        QueuedAccess *access = &queued[*miss];
        access->target =
            take_miss(loop, settings, loop->listed[*miss].probe, &runs[loop->run_of[*miss]],
                      access->address, access->target & QUEUED_MISSED);
    }
}

/* Returns whether only caches are simulated, and D1 is as usual_d1() says. */
static bool is_usual(const AccessLoop *loop)
{
    const CacheLevel *d1 = &loop->core->d1;
    return !loop->has_fields && d1->ways == USUAL_WAYS && d1->line_bits == USUAL_LINE_BITS;
}

static inline CacheLevel usual_d1(const AccessLoop *loop)
{
    return (CacheLevel){loop->core->d1.lines, loop->core->d1.set_mask, USUAL_WAYS, USUAL_LINE_BITS};
}

/* Takes runs up to the first that is not in order, and returns their number. */
static size_t take_in_order(AccessLoop *loop, const Run *runs, size_t count)
{
    const bool has_caches = loop->core->ll;
    size_t accesses = 0;
    simulation_begin(&loop->simulation, loop->context, loop->core, &loop->shapes);
    const size_t taken = has_caches ? list_runs(loop, true, runs, count, &accesses)
                                    : list_runs(loop, false, runs, count, &accesses);
    if (is_usual(loop))
        take_listed(loop, (LoopSettings){.has_caches = true}, usual_d1(loop), runs, accesses);
    else if (!has_caches && loop->has_fields)
        take_listed(loop, (LoopSettings){.has_fields = true}, loop->core->d1, runs, accesses);
    else
        take_listed(loop, settings_of(loop), loop->core->d1, runs, accesses);
    simulation_end(&loop->simulation);
    queue_bytes(loop);
    return taken;
}

void access_loop_take(AccessLoop *loop, const EventContext *context, Core *core, const Run *runs,
                      size_t count)
{
    loop->context = context;
    loop->core = core;
    ID_TABLE_ITEMS(&core->probes.firsts, Probe *, 2 * loop->shapes.count);
    const bool has_trace = loop->options->on_trace;
    for (size_t i = 0; i < count; i++) {
        if (!has_trace && (i += take_in_order(loop, runs + i, count - i)) == count)
            break;
        take_run(loop, &runs[i]);
        if (has_trace)
            trace_add_exit(loop->options, context, &runs[i], i + 1 < count);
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

void access_loop_repeat(AccessLoop *loop, const EventContext *context, Core *core,
                        const Repeats *repeats)
{
    loop->context = context;
    loop->core = core;
    simulation_begin(&loop->simulation, context, core, &loop->shapes);
    if (is_usual(loop))
        take_repeats(loop, (LoopSettings){.has_caches = true}, usual_d1(loop), repeats);
    else
        take_repeats(loop, settings_of(loop), core->d1, repeats);
}
