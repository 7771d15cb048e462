/* The analysis of single accesses: caches, strides, footprints, fields and the trace. */
#include "driver/analysis/accesses/accesses.h"

#include "driver/analysis/accesses/access_loop.h"
#include "driver/analysis/accesses/options.h"

typedef struct {
    ProfileBuilder *builder;
    ProfileCaches caches;
    bool has_caches;
    Cores *cores;
    Footprint *footprint;
    AccessLoop *loop;
} Accesses;

static void *start(AnalysisSetup *setup)
{
    Accesses *accesses = g_new(Accesses, 1);
    *accesses = (Accesses){setup->builder, accesses_option_caches(setup->options),
                           setup->options->parts[PART_CACHE], .footprint = footprint_new()};
    accesses->loop = access_loop_new(setup, accesses->footprint);
    accesses->cores =
        cores_new(accesses->has_caches ? &accesses->caches : NULL, &accesses->loop->shapes);
    return accesses;
}

static void prepare(void *state, const BasicBlock *block)
{
    const Accesses *accesses = state;
    shapes_add(&accesses->loop->shapes, block, accesses->has_caches ? &accesses->caches.i1 : NULL);
}

static void take_runs(void *state, const EventContext *context, const Run *runs, size_t count)
{
    const Accesses *accesses = state;
    access_loop_take(accesses->loop, context, cores_find(accesses->cores, context->thread), runs,
                     count);
}

static void take_repeats(void *state, const EventContext *context, const Repeats *repeats)
{
    const Accesses *accesses = state;
    access_loop_repeat(accesses->loop, context, cores_find(accesses->cores, context->thread),
                       repeats);
}

static void take_event(void *state, const EventContext *context, const Event *event)
{
    const Accesses *accesses = state;
    objects_event(accesses->loop->objects, event);
    cores_event(accesses->cores, event);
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
    objects_write(loop->objects);
    footprint_write(accesses->footprint, profile, accesses->caches.d1.line);
}

static void free_accesses(void *state)
{
    Accesses *accesses = state;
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
    .can_run_apart = true,
};
