/* The analysis of single accesses: caches, strides, footprints, fields and the trace. It also runs
 * the models of access_models.h, which share its data objects. */
#include "driver/analysis/accesses/accesses.h"

#include "driver/analysis/accesses/access_loop.h"
#include "driver/analysis/accesses/options.h"
#include "driver/objects/thread_spans.h"
#include "driver/objects/variant_tracker.h"

typedef struct {
    ProfileBuilder *builder;
    ProfileCaches caches;
    bool has_caches;
    Cores *cores;
    Footprint *footprint;
    AccessLoop *loop;
    AccessModels *models;     /* This is NULL if none is asked for. */
    VariantTracker *variants; /* This may be NULL too. */
} Accesses;

static void *start(AnalysisSetup *setup)
{
    Accesses *accesses = g_new(Accesses, 1);
    *accesses = (Accesses){setup->builder, accesses_option_caches(setup->options),
                           setup->options->parts[PART_CACHE], .footprint = footprint_new()};
    accesses->loop = access_loop_new(setup, accesses->footprint);
    accesses->cores =
        cores_new(accesses->has_caches ? &accesses->caches : NULL, &accesses->loop->shapes);
    const ModelSettings settings = accesses_option_models(setup->options);
    accesses->models = access_models_new(setup, accesses->loop->objects, &settings);
    /* Only loads can be moved to a variant's field, which would then seem to have no misses. */
    if (accesses->loop->has_fields && !accesses->has_caches && !accesses->models)
        accesses->variants = variant_tracker_new(setup, accesses->loop->objects);
    return accesses;
}

static void prepare(void *state, const BasicBlock *block)
{
    const Accesses *accesses = state;
    shapes_add(&accesses->loop->shapes, block, accesses->has_caches ? &accesses->caches.i1 : NULL);
    if (accesses->models)
        access_models_prepare(accesses->models, block);
}

/* The runs of a batch that have not been counted yet. */
typedef struct {
    AccessLoop *loop;
    const EventContext *context;
    Core *core;
    const Run *next, *end;
} UncountedRuns;

static void count_up_to(void *state, const Run *end)
{
    UncountedRuns *runs = state;
    if (end <= runs->next)
        return;
    access_loop_take(runs->loop, runs->context, runs->core, runs->next, (size_t)(end - runs->next),
                     end < runs->end);
    runs->next = end;
}

/* A thread that runs alone shares nothing. The offset cache must not take its later accesses for
 * repeats of those. */
static void choose_user(const Accesses *accesses, uint32_t thread)
{
    AccessLoop *loop = accesses->loop;
    const bool is_alone = accesses->models && access_models_is_serial(accesses->models);
    if (!is_alone && loop->user == THREADS_NONE && loop->offset_cache)
        offset_cache_flush(loop->offset_cache, loop->objects);
    loop->user = is_alone ? THREADS_NONE : thread;
}

static void warm(const Accesses *accesses, const EventContext *context, const Run *runs,
                 size_t count)
{
    if (accesses->has_caches)
        simulation_warm(cores_find(accesses->cores, context->thread), runs, count);
    if (accesses->models)
        access_models_take(accesses->models, context, runs, count, NULL);
}

static void take_runs(void *state, const EventContext *context, const Run *runs, size_t count)
{
    const Accesses *accesses = state;
    if (context->warms) {
        warm(accesses, context, runs, count);
        return;
    }
    choose_user(accesses, context->thread);
    UncountedRuns uncounted = {accesses->loop, context,
                               cores_find(accesses->cores, context->thread), runs, runs + count};
    if (accesses->models)
        access_models_take(accesses->models, context, runs, count,
                           &(AccessCounter){count_up_to, &uncounted});
    count_up_to(&uncounted, runs + count);
    if (accesses->variants)
        variant_tracker_take(accesses->variants, context, runs, count);
}

static void take_repeats(void *state, const EventContext *context, const Repeats *repeats)
{
    const Accesses *accesses = state;
    if (context->warms) {
        Run run = *repeats->first;
        for (size_t n = 0; n < repeats->count; n++, run.values += repeats->stride)
            warm(accesses, context, &run, 1);
        return;
    }
    choose_user(accesses, context->thread);
    access_loop_repeat(accesses->loop, context, cores_find(accesses->cores, context->thread),
                       repeats);
    if (accesses->models)
        access_models_repeat(accesses->models, context, repeats);
    if (accesses->variants)
        variant_tracker_repeat(accesses->variants, context, repeats);
}

static void take_event(void *state, const EventContext *context, const Event *event)
{
    const Accesses *accesses = state;
    objects_event(accesses->loop->objects, event);
    cores_event(accesses->cores, event);
    if (accesses->models)
        access_models_event(accesses->models, event);
    if (accesses->variants)
        variant_tracker_event(accesses->variants, event);
}

static void finish(void *state, const EventContext *context)
{
    const Accesses *accesses = state;
    AccessLoop *loop = accesses->loop;
    Profile *profile = builder_profile(accesses->builder);
    pipeline_finish(&loop->queue->pipeline);
    if (accesses->has_caches)
        profile->cache = accesses->caches;
    shapes_write(&loop->shapes, accesses->builder);
    streams_write(loop->streams, accesses->builder);
    if (loop->offset_cache)
        offset_cache_flush(loop->offset_cache, loop->objects);
    if (accesses->models)
        access_models_finish(accesses->models);
    objects_write(loop->objects);
    if (accesses->models)
        access_models_write(accesses->models);
    footprint_write(accesses->footprint, profile, accesses->caches.d1.line);
}

static void free_accesses(void *state)
{
    Accesses *accesses = state;
    g_clear_pointer(&accesses->models, access_models_free);
    g_clear_pointer(&accesses->variants, variant_tracker_free);
    cores_free(accesses->cores);
    access_loop_free(accesses->loop);
    footprint_free(accesses->footprint);
    g_free(accesses);
}

const Analysis accesses_analysis = {
    .part = PART_OBJECTS,
    .options = accesses_options,
    .start = start,
    .prepare = prepare,
    .runs = take_runs,
    .repeats = take_repeats,
    .event = take_event,
    .finish = finish,
    .free = free_accesses,
    .is_warmed = true,
    .can_run_apart = true,
};
