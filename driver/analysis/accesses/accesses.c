/* Takes the accesses one by one, in order: through the caches, and on to their data object's
 * strides, footprint and fields, and to the trace. */
#include "driver/analysis/accesses/accesses.h"

#include "driver/analysis/accesses/cores.h"
#include "driver/analysis/accesses/footprint.h"
#include "driver/analysis/accesses/options.h"
#include "driver/analysis/accesses/trace.h"
#include "driver/decode/bits.h"
#include "driver/record/memory/inline_cache.h"

enum { LOOKAHEAD = 4, USUAL_WAYS = 8, USUAL_LINE_BITS = 6 };

/* The bytes of an access, `from` its start up `to` there, that one object holds. */
typedef struct {
    Holding holding;
    uint64_t from, to;
} Share;

typedef struct {
    const RecorderOptions *options;
    const Code *code;
    ProfileBuilder *builder;
    Space *space;
    Objects *objects;
    Walks *walks;
    Cores *cores;
    Footprint *footprint;
    GArray *shares;
    ProfileCaches caches;
    /* Those of the runs in hand. */
    const Context *context;
    Core *core;
} Accesses;

static void *start(Setting *setting)
{
    const RecorderOptions *options = setting->options;

    setting->space->is_charged_singly = true;
    Accesses *accesses = g_new(Accesses, 1);
    *accesses = (Accesses){options,
                           setting->code,
                           setting->builder,
                           setting->space,
                           objects_new(setting),
                           walks_new(),
                           NULL,
                           footprint_new(),
                           g_array_new(FALSE, FALSE, sizeof(Share)),
                           accesses_option_caches(options)};
    accesses->cores = cores_new(options->parts[PART_CACHE] ? &accesses->caches : NULL);
    return accesses;
}

static void trace_access(const Accesses *accesses, const Walk *walk, uint64_t address,
                         uint64_t size)
{
    const WalkKey *key = &walk->key;
    trace_add_access(accesses->options, accesses->context, key->site, key->operand, address, size,
                     key->object->label);
}

static inline void count_misses(const Accesses *accesses, const Walk *walk, StrideCount *stride,
                                Extent *extent, Missed missed)
{
    CacheCounters *sum = &accesses->context->counters->cache;
    if (missed != MISSED_NONE) {
        stride->misses.d1++;
        extent->misses.d1++;
        sum->d1++;
        sum->d1_stores += walk->is_store;
    }
    if (missed == MISSED_BOTH) {
        stride->misses.ll++;
        extent->misses.ll++;
        sum->ll++;
        sum->ll_stores += walk->is_store;
    }
}

static void count_fields(Accesses *accesses, Walk *walk, Object *object, const Touch *touch,
                         Missed missed)
{
    const MemoryOperand *operand = &walk->key.site->instruction.operands[walk->key.operand];
    if (walk->sighting && object == walk->key.object) {
        sighting_add(walk->sighting, touch->offset);
        if (!walk->has_given_clue)
            walk->has_given_clue = object_learn(object, walk->sighting->use, touch->offset);
    }
    if (object->has_offsets)
        objects_count(accesses->objects, object, touch,
                      &(Heat){operand->reads, operand->writes, missed_counts(missed)});
}

/* Returns the share that decides the area: a heap block's, or else the first. */
static const Share *share_out(Accesses *accesses, const Probe *probe, const Site *site,
                              const Access *access)
{
    GArray *shares = g_array_set_size(accesses->shares, 0);
    uint32_t main = 0;
    for (Share share = {0}; share.to < access->size;) {
        share.from = share.to;
        if (access->byte_mask && access->byte_mask >> share.from == 0)
            break;
        if (access->byte_mask)
            share.from += (uint64_t)__builtin_ctzll(access->byte_mask >> share.from);
        share.holding = objects_find(accesses->objects, accesses->context, site, probe->stack,
                                     access->address + share.from, access->address + access->size);
        share.to = share.holding.end - access->address;
        g_array_append_val(shares, share);
        if (share.holding.is_heap && !g_array_index(shares, Share, main).holding.is_heap)
            main = shares->len - 1;
    }
    return &g_array_index(shares, Share, main);
}

static void aim(Accesses *accesses, Probe *probe, const Site *site, const Holding *holding,
                uint64_t address)
{
    const uint32_t thread = accesses->context->thread;
    if (holding->is_all)
        tap_open(&probe->tap, holding->extent);
    else
        tap_close(&probe->tap);
    probe->tap.span = 0;
    probe->stack = holding->extent->object ? NULL : holding->extent;
    Walk *walk = probe->walk;
    if (walk && walk->key.object == holding->object)
        return;
    walk = probe->walk = walks_find(
        accesses->walks, &(WalkKey){site, probe->operand, accesses->core->seat, holding->object});
    if (walk->thread == 0 && accesses->options->parts[PART_FIELDS])
        walk->sighting = objects_watch(accesses->objects, holding->object, site, probe->operand);
    if (walk->thread != thread)
        strides_restart(&walk->strides, address);
    walk->thread = thread;
}

static void count_share(Accesses *accesses, Walk *walk, const Access *access, const Share *share,
                        Missed missed)
{
    Object *object = share->holding.object;
    const uint64_t address = access->address + share->from;
    const uint64_t size = share->to - share->from;
    const uint64_t mask =
        access->byte_mask >> (access->byte_mask ? share->from : 0) & bits_low((uint32_t)size);
    const Traffic traffic = traffic_of(access->reads, access->writes, 1,
                                       access_bytes_between(access, share->from, share->to));
    traffic_add(&object->traffic, &traffic);
    if (!mask)
        footprint_mark(accesses->footprint, object->id, address, size);
    for (uint64_t left = mask; left; left &= left - 1)
        footprint_mark(accesses->footprint, object->id, address + (uint64_t)__builtin_ctzll(left),
                       1);
    if (accesses->options->parts[PART_FIELDS])
        count_fields(accesses, walk, object, &(Touch){address - share->holding.base, size, mask},
                     missed);
}

/* The owner of an access in one piece has just been found, and needs no second lookup. */
static void charge(const Accesses *accesses, const Access *access, const Share *main)
{
    if (accesses->shares->len > 1 || access->count > 1) {
        space_charge(accesses->space, access);
        return;
    }
    const Traffic traffic = traffic_of(access->reads, access->writes, 1, access_bytes(access));
    traffic_add(&main->holding.extent->traffic, &traffic);
}

/* One access, which may be masked and may span objects. */
static G_GNUC_NO_INLINE void take_any(Accesses *accesses, Probe *probe, const BasicBlock *block,
                                      const Access *access)
{
    const Site *site = block->sites[probe->position];
    const Share *main = share_out(accesses, probe, site, access);
    aim(accesses, probe, site, &main->holding, access->address);
    Walk *walk = probe->walk;
    walk->uneven++;
    if (!accesses->context->in_allocator)
        charge(accesses, access, main);

    const uint64_t mask = access->byte_mask;
    const uint32_t first = mask ? (uint32_t)__builtin_ctzll(mask) : 0;
    const uint32_t end = mask ? g_bit_storage(mask) : access->size;
    Core *core = accesses->core;
    const Missed missed =
        core->ll ? cache_access(&core->d1, core->ll, access->address + first, end - first)
                 : MISSED_NONE;
    count_misses(accesses, walk, strides_step(&walk->strides, access->address),
                 main->holding.extent, missed);
    for (uint32_t i = 0; i < accesses->shares->len; i++) {
        const Share *share = &g_array_index(accesses->shares, Share, i);
        count_share(accesses, walk, access, share,
                    share->holding.extent == main->holding.extent ? missed : MISSED_NONE);
    }
    if (accesses->options->on_trace)
        trace_access(accesses, walk, access->address + first, access_bytes(access));
}

static inline bool is_within(const Tap *tap, uint64_t address)
{
    const Extent *extent = tap->extent;
    return extent && address - extent->start <= extent->size - tap->size;
}

static G_GNUC_NO_INLINE void mark(Accesses *accesses, Probe *probe, uint64_t address)
{
    Tap *tap = &probe->tap;
    Extent *extent = tap->extent;
    footprint_mark_in(accesses->footprint, probe->walk->key.object->id, extent, address, tap->size);
    const uint64_t end = MIN(extent->marked_to, extent->start + extent->size);
    tap->start = MAX(extent->marked_from, extent->start);
    tap->span = end < tap->start + tap->size ? 0 : end - tap->start - tap->size + 1;
}

/* Most probes that leave their extent only go on to another block of the same object. If not, this
 * takes the access, and returns false. */
static G_GNUC_NO_INLINE bool follow(Accesses *accesses, Probe *probe, const BasicBlock *block,
                                    uint64_t address)
{
    const Site *site = block->sites[probe->position];
    const uint32_t size = probe->tap.size;
    if (!probe->stack) {
        const Holding holding =
            objects_find(accesses->objects, accesses->context, site, NULL, address, address + size);
        if (holding.is_all && holding.end - address == size) {
            aim(accesses, probe, site, &holding, address);
            if (is_within(&probe->tap, address)) {
                mark(accesses, probe, address);
                return true;
            }
        }
    }
    const MemoryOperand *operand = &site->instruction.operands[probe->operand];
    take_any(accesses, probe, block,
             &(Access){address, 1, 0, size, operand->reads, operand->writes});
    tap_close(&probe->tap);
    return false;
}

/* What the inner loop depends on. It is compiled once more for the commonest case, with all but the
 * caches' sizes as constants. */
typedef struct {
    CacheLevel d1, ll;
    bool only_caches; /* neither fields nor a trace are asked for */
} Variant;

/* One whole access. */
static inline __attribute__((always_inline)) void
take(Accesses *accesses, Variant *variant, Probe *probe, const Run *run, uint64_t address)
{
    Tap *tap = &probe->tap;
    if (address - tap->start >= tap->span) {
        if (G_UNLIKELY(!is_within(tap, address))) {
            if (!follow(accesses, probe, run->block, address))
                return;
        } else if (address != probe->walk->strides.last) {
            mark(accesses, probe, address);
        }
    }
    Walk *walk = probe->walk;
    tap->hits++;
    StrideCount *stride = strides_step(&walk->strides, address);
    Missed missed = MISSED_NONE;
    if ((variant->only_caches || variant->d1.lines) &&
        cache_misses(&variant->d1, address, tap->size)) {
        CacheLevel *ll = &variant->ll;
        /* That level's sets are too many for the real cache. */
        __builtin_prefetch(cache_set(ll, (address + LOOKAHEAD * (uint64_t)walk->strides.current) >>
                                             ll->line_bits));
        missed = G_UNLIKELY(cache_misses(ll, address, tap->size)) ? MISSED_BOTH : MISSED_FIRST;
        count_misses(accesses, walk, stride, tap->extent, missed);
    }
    if (variant->only_caches)
        return;
    Object *object = walk->key.object;
    if (accesses->options->parts[PART_FIELDS])
        count_fields(accesses, walk, object,
                     &(Touch){address - tap->extent->start + object->bias, tap->size}, missed);
    if (accesses->options->on_trace)
        trace_access(accesses, walk, address, tap->size);
}

static inline Variant variant_for(const Accesses *accesses)
{
    const Core *core = accesses->core;
    return (Variant){core->d1, core->ll ? *core->ll : (CacheLevel){0},
                     !accesses->options->parts[PART_FIELDS] && !accesses->options->on_trace};
}

static G_GNUC_NO_INLINE void take_one(Accesses *accesses, Probe *probe, const Run *run,
                                      uint64_t address)
{
    Variant variant = variant_for(accesses);
    take(accesses, &variant, probe, run, address);
}

/* The elements of a repeated instruction's operands take turns. */
static void take_irregular(Accesses *accesses, Route *route, const Run *run)
{
    const Instruction *instruction = &run->block->sites[0]->instruction;
    Access all[INSTRUCTION_MAX_ACCESSES];
    const uint32_t count = instruction_accesses(instruction, run->values, true, all);
    if (instruction->shape != SHAPE_REPEATED) {
        /* A gather's are all its one operand's, and nothing else under a mask has two. */
        for (uint32_t i = 0; i < count; i++)
            take_any(accesses, route->probes, run->block, &all[i]);
        return;
    }
    for (uint64_t n = 0; count > 0 && n < all[0].count; n++) {
        for (Probe *probe = route->probes; probe != route->end; probe++) {
            const Access *access = &all[probe->operand];
            const uint64_t element = access->descending ? access->count - 1 - n : n;
            take_one(accesses, probe, run, access->address + element * access->size);
        }
    }
}

/* Fetches the block, and returns true. Or else it takes the whole run, instruction by instruction,
 * since fetches and data meet in the last level. */
static G_GNUC_NO_INLINE bool fetch(Accesses *accesses, Route *route, const Run *run)
{
    const BasicBlock *block = run->block;
    if (!block->irregular && route_fetch_if_held(route, &accesses->core->i1))
        return true;
    Probe *probe = route->probes;
    for (uint32_t i = 0; i < block->length; i++) {
        if (accesses->core->ll)
            cores_fetch(accesses->cores, accesses->core, block->sites[i],
                        accesses->context->counters);
        for (; !block->irregular && probe != route->end && probe->position == i; probe++)
            take_one(accesses, probe, run, run->values[probe->tap.value]);
    }
    if (block->irregular)
        take_irregular(accesses, route, run);
    return false;
}

static inline __attribute__((always_inline)) void take_all(Accesses *accesses, const Run *runs,
                                                           size_t count, Variant variant)
{
    Core *core = accesses->core;
    (void)ARRAY_SLOT(core->routes, Route *, 2 * code_block_count(accesses->code));
    Route **routes = (Route **)(void *)core->routes->data + accesses->context->in_allocator;
    Route *route = NULL;
    bool is_fetched = false;
    for (const Run *run = runs; run < runs + count; run++) {
        /* A loop of one block has nothing to look up or fetch again. */
        if (!is_fetched || run->block != run[-1].block) {
            Route **slot = &routes[2 * (size_t)run->block->id];
            route = G_LIKELY(*slot) ? *slot : (*slot = route_new(run->block, &core->i1));
            is_fetched = route_is_fetched(route);
        }
        if (G_LIKELY(is_fetched) || fetch(accesses, route, run))
            for (Probe *probe = route->probes; probe != route->end; probe++)
                take(accesses, &variant, probe, run, run->values[probe->tap.value]);
        if (!variant.only_caches && accesses->options->on_trace)
            trace_add_exit(accesses->options, accesses->context, run);
    }
}

static bool have_one_shape(const CacheLevel *a, const CacheLevel *b)
{
    return a->ways == b->ways && a->line_bits == b->line_bits;
}

static void take_runs(void *state, const Context *context, const Run *runs, size_t count)
{
    Accesses *accesses = state;
    accesses->context = context;
    accesses->core = cores_find(accesses->cores, context->thread);
    const Variant any = variant_for(accesses);
    const CacheLevel usual_d1 = {any.d1.lines, any.d1.set_mask, USUAL_WAYS, USUAL_LINE_BITS};
    const CacheLevel usual_ll = {any.ll.lines, any.ll.set_mask, (uint64_t)2 * USUAL_WAYS,
                                 USUAL_LINE_BITS};
    if (any.only_caches && have_one_shape(&any.d1, &usual_d1) && have_one_shape(&any.ll, &usual_ll))
        take_all(accesses, runs, count, (Variant){usual_d1, usual_ll, true});
    else
        take_all(accesses, runs, count, any);
}

static void take_event(void *state, const Context *context, const Event *event)
{
    Accesses *accesses = state;
    objects_event(accesses->objects, event);
    cores_event(accesses->cores, event);
}

static void finish(void *state, const Context *context)
{
    Accesses *accesses = state;
    cores_write(accesses->cores, accesses->builder);
    walks_write(accesses->walks, accesses->builder);
    objects_write(accesses->objects);
    footprint_write(accesses->footprint, builder_profile(accesses->builder),
                    accesses->caches.d1.line);
}

static void free_accesses(void *state)
{
    Accesses *accesses = state;
    objects_free(accesses->objects);
    walks_free(accesses->walks);
    cores_free(accesses->cores);
    footprint_free(accesses->footprint);
    g_array_unref(accesses->shares);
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
