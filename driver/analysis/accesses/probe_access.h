/* What a probe does with one unmasked access, for the loops that take many. take_miss() is the
 * general case, and may be given any such access; the others are quicker ways to take a hit. */
#pragma once

#include "driver/analysis/accesses/single_access.h"
#include "driver/analysis/accesses/trace.h"

enum { USUAL_WAYS = 8, USUAL_LINE_BITS = 6 };

/* Some loops are compiled for each of the commonest cases, with these as constants. */
typedef struct {
    bool has_caches, has_fields, has_trace;
} LoopSettings;

/* Returns whether only caches are simulated, and D1 is as usual_d1() says. */
static inline bool is_usual(const AccessLoop *loop)
{
    const CacheLevel *d1 = &loop->core->d1;
    return !loop->has_fields && d1->ways == USUAL_WAYS && d1->line_bits == USUAL_LINE_BITS;
}

static inline CacheLevel usual_d1(const AccessLoop *loop)
{
    return (CacheLevel){loop->core->d1.lines, loop->core->d1.set_mask, USUAL_WAYS, USUAL_LINE_BITS};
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
        return single_access_take(
            loop, probe, run, &(Access){address, 1, 0, entry->size, probe->reads, probe->writes},
            missed);

    uint32_t flags = missed;
    if (G_UNLIKELY(place.object != probe->last_object))
        flags |= single_access_retarget(loop, probe, run, place.object);
    const uint64_t offset_mask = settings.has_fields ? -(uint64_t)place.object->has_offsets : 0;
    if (settings.has_fields && extent->area == AREA_HEAP)
        range.base = place.base -=
            object_group_offset(extent, probe_fields(probe)->observation, address);
    const bool fills =
        inline_cache_miss(entry, extent) && !(settings.has_fields && object_awaits_type(extent));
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
        offset_cache_count(loop->offset_cache, loop->objects, probe, loop->user, address,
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

static inline uint64_t field_offset(const FieldProbe *fields, uint64_t sp, uint64_t address)
{
    return (address - (sp & fields->range.sp_mask) - fields->range.base) & fields->offset_mask;
}

/* With --fields, a hit must also repeat an offset. This finds the entry that would show so. If the
 * access is outside the probe's ranges, the offset is one that no entry has. */
static inline OffsetLookup look_up_offset(const AccessLoop *loop, Probe *probe, uint64_t sp,
                                          uint64_t address)
{
    const FieldProbe *fields = probe_fields(probe);
    const uint64_t offset = field_offset(fields, sp, address);
    uint64_t holds = is_in_entry(probe, address);
    holds &= object_range_holds(&fields->range, sp, address);
    return (OffsetLookup){offset_cache_find(loop->offset_cache, probe->strides, offset),
                          offset | (holds - 1)};
}

/* Counts an access and returns true if its offset is known. This has no branch. */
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
