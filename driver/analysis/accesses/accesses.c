/* Takes the accesses one by one, in order. Each goes through the simulated caches, is added to its
 * data object's strides, footprint and fields, and is written to the trace. */
#include "driver/analysis/accesses/accesses.h"

#include "driver/analysis/accesses/core_caches.h"
#include "driver/analysis/accesses/footprint.h"
#include "driver/analysis/accesses/options.h"
#include "driver/analysis/accesses/trace.h"
#include "driver/decode/bits.h"
#include "driver/record/memory/inline_cache.h"

enum { LOOKAHEAD = 4, USUAL_WAYS = 8, USUAL_LINE_BITS = 6 };

/* The part of an access that one data object holds. `from` and `to` are offsets in the access. */
typedef struct {
    ObjectSpan object_span;
    uint64_t from, to;
} AccessPiece;

typedef struct {
    const RecorderOptions *options;
    const Code *code;
    ProfileBuilder *builder;
    AddressMap *address_map;
    Objects *objects;
    AccessStreams *streams;
    Cores *cores;
    Footprint *footprint;
    GArray *pieces;
    ProfileCaches caches;
    /* These two belong to the runs that are being handled. */
    const EventContext *context;
    Core *core;
} Accesses;

static void *start(AnalysisSetup *setup)
{
    const RecorderOptions *options = setup->options;

    setup->address_map->is_charged_singly = true;
    Accesses *accesses = g_new(Accesses, 1);
    *accesses = (Accesses){options,
                           setup->code,
                           setup->builder,
                           setup->address_map,
                           objects_new(setup),
                           streams_new(),
                           NULL,
                           footprint_new(),
                           g_array_new(FALSE, FALSE, sizeof(AccessPiece)),
                           accesses_option_caches(options)};
    accesses->cores = cores_new(options->parts[PART_CACHE] ? &accesses->caches : NULL);
    return accesses;
}

static void trace_access(const Accesses *accesses, const AccessStream *stream, uint64_t address,
                         uint64_t size)
{
    const StreamKey *key = &stream->key;
    trace_add_access(accesses->options, accesses->context, key->site, key->operand, address, size,
                     key->object->label);
}

static inline void count_misses(const Accesses *accesses, const AccessStream *stream,
                                StrideCount *stride, Extent *extent, Missed missed)
{
    CacheCounters *sum = &accesses->context->counters->cache;
    if (missed != MISSED_NONE) {
        stride->misses.d1++;
        extent->misses.d1++;
        sum->d1++;
        sum->d1_stores += stream->is_store;
    }
    if (missed == MISSED_BOTH) {
        stride->misses.ll++;
        extent->misses.ll++;
        sum->ll++;
        sum->ll_stores += stream->is_store;
    }
}

static void count_fields(Accesses *accesses, AccessStream *stream, DataObject *object,
                         const ByteRange *accessed, Missed missed)
{
    const MemoryOperand *operand = &stream->key.site->instruction.operands[stream->key.operand];
    if (stream->observation && object == stream->key.object) {
        observation_add(stream->observation, accessed->offset);
        if (!stream->has_given_hint)
            stream->has_given_hint =
                object_learn(object, stream->observation->use, accessed->offset);
    }
    if (object->has_offsets)
        objects_count(accesses->objects, object, accessed,
                      &(Heat){operand->reads, operand->writes, missed_counts(missed)});
}

/* Splits an access into `accesses->pieces`. Returns the piece that decides the access's area: the
 * first that is in a heap block, or else the very first. */
static const AccessPiece *split_by_object(Accesses *accesses, const Probe *probe, const Site *site,
                                          const Access *access)
{
    GArray *pieces = g_array_set_size(accesses->pieces, 0);
    uint32_t main = 0;
    for (AccessPiece piece = {0}; piece.to < access->size;) {
        piece.from = piece.to;
        if (access->byte_mask && access->byte_mask >> piece.from == 0)
            break;
        if (access->byte_mask)
            piece.from += (uint64_t)__builtin_ctzll(access->byte_mask >> piece.from);
        piece.object_span =
            objects_find(accesses->objects, accesses->context, site, probe->stack,
                         access->address + piece.from, access->address + access->size);
        piece.to = piece.object_span.end - access->address;
        g_array_append_val(pieces, piece);
        if (piece.object_span.is_heap &&
            !g_array_index(pieces, AccessPiece, main).object_span.is_heap)
            main = pieces->len - 1;
    }
    return &g_array_index(pieces, AccessPiece, main);
}

/* Points a probe at the extent, and at the stream, of the data object that it now accesses. */
static void retarget(Accesses *accesses, Probe *probe, const Site *site,
                     const ObjectSpan *object_span, uint64_t address)
{
    const uint32_t thread = accesses->context->thread;
    if (object_span->is_all)
        inline_cache_fill(&probe->entry, object_span->extent);
    else
        inline_cache_flush(&probe->entry);
    probe->entry.span = 0;
    probe->stack = object_span->extent->object ? NULL : object_span->extent;
    AccessStream *stream = probe->stream;
    if (stream && stream->key.object == object_span->object)
        return;
    stream = probe->stream =
        streams_find(accesses->streams, &(StreamKey){site, probe->operand, accesses->core->core_id,
                                                     object_span->object});
    if (stream->thread == 0 && accesses->options->parts[PART_FIELDS])
        stream->observation =
            objects_observe(accesses->objects, object_span->object, site, probe->operand);
    if (stream->thread != thread)
        strides_restart(&stream->strides, address);
    stream->thread = thread;
}

static void count_piece(Accesses *accesses, AccessStream *stream, const Access *access,
                        const AccessPiece *piece, Missed missed)
{
    DataObject *object = piece->object_span.object;
    const uint64_t address = access->address + piece->from;
    const uint64_t size = piece->to - piece->from;
    const uint64_t mask =
        access->byte_mask >> (access->byte_mask ? piece->from : 0) & bits_low((uint32_t)size);
    const Traffic traffic = traffic_of(access->reads, access->writes, 1,
                                       access_bytes_between(access, piece->from, piece->to));
    traffic_add(&object->traffic, &traffic);
    if (!mask)
        footprint_mark(accesses->footprint, object->id, address, size);
    for (uint64_t left = mask; left; left &= left - 1)
        footprint_mark(accesses->footprint, object->id, address + (uint64_t)__builtin_ctzll(left),
                       1);
    if (accesses->options->parts[PART_FIELDS])
        count_fields(accesses, stream, object,
                     &(ByteRange){address - piece->object_span.base, size, mask}, missed);
}

/* Charges an access to its extents. If it is in one piece, its owner has just been found and needs
 * no second lookup. */
static void charge(const Accesses *accesses, const Access *access, const AccessPiece *main)
{
    if (accesses->pieces->len > 1 || access->count > 1) {
        address_map_charge(accesses->address_map, access);
        return;
    }
    const Traffic traffic = traffic_of(access->reads, access->writes, 1, access_bytes(access));
    traffic_add(&main->object_span.extent->traffic, &traffic);
}

/* The slow path, which takes any access, even one that is masked or spans several data objects. */
static G_GNUC_NO_INLINE void take_any(Accesses *accesses, Probe *probe, const BasicBlock *block,
                                      const Access *access)
{
    const Site *site = block->sites[probe->position];
    const AccessPiece *main = split_by_object(accesses, probe, site, access);
    retarget(accesses, probe, site, &main->object_span, access->address);
    AccessStream *stream = probe->stream;
    stream->already_counted++;
    if (!accesses->context->in_allocator)
        charge(accesses, access, main);

    const uint64_t mask = access->byte_mask;
    const uint32_t first = mask ? (uint32_t)__builtin_ctzll(mask) : 0;
    const uint32_t end = mask ? g_bit_storage(mask) : access->size;
    Core *core = accesses->core;
    const Missed missed =
        core->ll ? cache_access(&core->d1, core->ll, access->address + first, end - first)
                 : MISSED_NONE;
    count_misses(accesses, stream, strides_step(&stream->strides, access->address),
                 main->object_span.extent, missed);
    for (uint32_t i = 0; i < accesses->pieces->len; i++) {
        const AccessPiece *piece = &g_array_index(accesses->pieces, AccessPiece, i);
        count_piece(accesses, stream, access, piece,
                    piece->object_span.extent == main->object_span.extent ? missed : MISSED_NONE);
    }
    if (accesses->options->on_trace)
        trace_access(accesses, stream, access->address + first, access_bytes(access));
}

static inline bool is_within(const InlineCacheEntry *entry, uint64_t address)
{
    const Extent *extent = entry->extent;
    return extent && address - extent->start <= extent->size - entry->size;
}

/* Adds an access to the footprint, and lets the probe hit wherever the extent is known to be in
 * it. */
static G_GNUC_NO_INLINE void mark(Accesses *accesses, Probe *probe, uint64_t address)
{
    InlineCacheEntry *entry = &probe->entry;
    Extent *extent = entry->extent;
    footprint_mark_in(accesses->footprint, probe->stream->key.object->id, extent, address,
                      entry->size);
    const uint64_t end = MIN(extent->marked_to, extent->start + extent->size);
    entry->start = MAX(extent->marked_from, extent->start);
    entry->span = end < entry->start + entry->size ? 0 : end - entry->start - entry->size + 1;
}

/* Handles an access outside the probe's extent. Most only go on to another extent, such as the next
 * heap block; the probe then moves there, and this returns true. Otherwise this takes the access by
 * the slow path, and returns false. */
static G_GNUC_NO_INLINE bool follow(Accesses *accesses, Probe *probe, const BasicBlock *block,
                                    uint64_t address)
{
    const Site *site = block->sites[probe->position];
    const uint32_t size = probe->entry.size;
    if (!probe->stack) {
        const ObjectSpan object_span =
            objects_find(accesses->objects, accesses->context, site, NULL, address, address + size);
        if (object_span.is_all && object_span.end - address == size) {
            retarget(accesses, probe, site, &object_span, address);
            if (is_within(&probe->entry, address)) {
                mark(accesses, probe, address);
                return true;
            }
        }
    }
    const MemoryOperand *operand = &site->instruction.operands[probe->operand];
    take_any(accesses, probe, block,
             &(Access){address, 1, 0, size, operand->reads, operand->writes});
    inline_cache_flush(&probe->entry);
    return false;
}

/* The settings that the inner loop depends on. The loop is compiled a second time for the commonest
 * case, with everything but the caches' sizes as constants. */
typedef struct {
    CacheLevel d1, ll;
    bool only_caches; /* Caches are simulated, and neither fields nor a trace are asked for. */
} LoopSettings;

/* The fast path, which takes one unmasked access. */
static inline __attribute__((always_inline)) void
take(Accesses *accesses, LoopSettings *settings, Probe *probe, const Run *run, uint64_t address)
{
    InlineCacheEntry *entry = &probe->entry;
    if (address - entry->start >= entry->span) {
        if (G_UNLIKELY(!is_within(entry, address))) {
            if (!follow(accesses, probe, run->block, address))
                return;
        } else if (address != probe->stream->strides.last) {
            mark(accesses, probe, address);
        }
    }
    AccessStream *stream = probe->stream;
    entry->hits++;
    StrideCount *stride = strides_step(&stream->strides, address);
    Missed missed = MISSED_NONE;
    if ((settings->only_caches || settings->d1.lines) &&
        cache_misses(&settings->d1, address, entry->size)) {
        CacheLevel *ll = &settings->ll;
        /* The simulated last level does not fit in the real cache, so this prefetches a set that
         * the stride will soon reach. */
        __builtin_prefetch(cache_set(
            ll, (address + LOOKAHEAD * (uint64_t)stream->strides.current) >> ll->line_bits));
        missed = G_UNLIKELY(cache_misses(ll, address, entry->size)) ? MISSED_BOTH : MISSED_FIRST;
        count_misses(accesses, stream, stride, entry->extent, missed);
    }
    if (settings->only_caches)
        return;
    DataObject *object = stream->key.object;
    if (accesses->options->parts[PART_FIELDS])
        count_fields(accesses, stream, object,
                     &(ByteRange){address - entry->extent->start + object->bias, entry->size},
                     missed);
    if (accesses->options->on_trace)
        trace_access(accesses, stream, address, entry->size);
}

static inline LoopSettings settings_for(const Accesses *accesses)
{
    const Core *core = accesses->core;
    return (LoopSettings){core->d1, core->ll ? *core->ll : (CacheLevel){0},
                          !accesses->options->parts[PART_FIELDS] && !accesses->options->on_trace};
}

static G_GNUC_NO_INLINE void take_one(Accesses *accesses, Probe *probe, const Run *run,
                                      uint64_t address)
{
    LoopSettings settings = settings_for(accesses);
    take(accesses, &settings, probe, run, address);
}

/* Takes the accesses of an irregular instruction. If it repeats, its operands take turns, element
 * by element. */
static void take_irregular(Accesses *accesses, InstrumentedBlock *instrumented, const Run *run)
{
    const Instruction *instruction = &run->block->sites[0]->instruction;
    Access all[INSTRUCTION_MAX_ACCESSES];
    const uint32_t count = instruction_accesses(instruction, run->values, true, all);
    if (instruction->shape != SHAPE_REPEATED) {
        /* There is only one probe: all of a gather's accesses belong to one operand, and no other
         * masked instruction has two. */
        for (uint32_t i = 0; i < count; i++)
            take_any(accesses, instrumented->probes, run->block, &all[i]);
        return;
    }
    for (uint64_t n = 0; count > 0 && n < all[0].count; n++) {
        for (Probe *probe = instrumented->probes; probe != instrumented->end; probe++) {
            const Access *access = &all[probe->operand];
            const uint64_t element = access->descending ? access->count - 1 - n : n;
            take_one(accesses, probe, run, access->address + element * access->size);
        }
    }
}

/* Simulates the fetch of a basic block. If all of it hits, this returns true and leaves the data
 * accesses to the caller. Otherwise fetches and data meet in the last level, where their order
 * matters, so this takes the whole run, instruction by instruction, and returns false. */
static G_GNUC_NO_INLINE bool fetch(Accesses *accesses, InstrumentedBlock *instrumented,
                                   const Run *run)
{
    const BasicBlock *block = run->block;
    if (!block->irregular && instrumented_block_fetch_if_held(instrumented, &accesses->core->i1))
        return true;
    Probe *probe = instrumented->probes;
    for (uint32_t i = 0; i < block->length; i++) {
        if (accesses->core->ll)
            cores_fetch(accesses->cores, accesses->core, block->sites[i],
                        accesses->context->counters);
        for (; !block->irregular && probe != instrumented->end && probe->position == i; probe++)
            take_one(accesses, probe, run, run->values[probe->entry.value]);
    }
    if (block->irregular)
        take_irregular(accesses, instrumented, run);
    return false;
}

static inline __attribute__((always_inline)) void take_all(Accesses *accesses, const Run *runs,
                                                           size_t count, LoopSettings settings)
{
    Core *core = accesses->core;
    (void)ARRAY_SLOT(core->instrumented_blocks, InstrumentedBlock *,
                     2 * code_block_count(accesses->code));
    InstrumentedBlock **instrumented_blocks =
        (InstrumentedBlock **)(void *)core->instrumented_blocks->data +
        accesses->context->in_allocator;
    InstrumentedBlock *instrumented = NULL;
    bool is_fetched = false;
    for (const Run *run = runs; run < runs + count; run++) {
        /* A loop of one basic block has nothing to look up or fetch again. */
        if (!is_fetched || run->block != run[-1].block) {
            InstrumentedBlock **slot = &instrumented_blocks[2 * (size_t)run->block->id];
            instrumented =
                G_LIKELY(*slot) ? *slot : (*slot = instrumented_block_new(run->block, &core->i1));
            is_fetched = instrumented_block_is_fetched(instrumented);
        }
        if (G_LIKELY(is_fetched) || fetch(accesses, instrumented, run))
            for (Probe *probe = instrumented->probes; probe != instrumented->end; probe++)
                take(accesses, &settings, probe, run, run->values[probe->entry.value]);
        if (!settings.only_caches && accesses->options->on_trace)
            trace_add_exit(accesses->options, accesses->context, run);
    }
}

static bool have_one_shape(const CacheLevel *a, const CacheLevel *b)
{
    return a->ways == b->ways && a->line_bits == b->line_bits;
}

static void take_runs(void *state, const EventContext *context, const Run *runs, size_t count)
{
    Accesses *accesses = state;
    accesses->context = context;
    accesses->core = cores_find(accesses->cores, context->thread);
    const LoopSettings any = settings_for(accesses);
    const CacheLevel usual_d1 = {any.d1.lines, any.d1.set_mask, USUAL_WAYS, USUAL_LINE_BITS};
    const CacheLevel usual_ll = {any.ll.lines, any.ll.set_mask, (uint64_t)2 * USUAL_WAYS,
                                 USUAL_LINE_BITS};
    if (any.only_caches && have_one_shape(&any.d1, &usual_d1) && have_one_shape(&any.ll, &usual_ll))
        take_all(accesses, runs, count, (LoopSettings){usual_d1, usual_ll, true});
    else
        take_all(accesses, runs, count, any);
}

static void take_event(void *state, const EventContext *context, const Event *event)
{
    Accesses *accesses = state;
    objects_event(accesses->objects, event);
    cores_event(accesses->cores, event);
}

static void finish(void *state, const EventContext *context)
{
    Accesses *accesses = state;
    cores_write(accesses->cores, accesses->builder);
    streams_write(accesses->streams, accesses->builder);
    objects_write(accesses->objects);
    footprint_write(accesses->footprint, builder_profile(accesses->builder),
                    accesses->caches.d1.line);
}

static void free_accesses(void *state)
{
    Accesses *accesses = state;
    objects_free(accesses->objects);
    streams_free(accesses->streams);
    cores_free(accesses->cores);
    footprint_free(accesses->footprint);
    g_array_unref(accesses->pieces);
    g_free(accesses);
}

const Analysis accesses_analysis = {
    .part = PART_OBJECTS,
    .options = accesses_options,
    .start = start,
    .runs = take_runs,
    .event = take_event,
    .finish = finish,
    .free = free_accesses,
};
