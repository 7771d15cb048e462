/* The sink that turns events into a profile, by way of the gate and the analyses. */
#pragma once

#include "driver/program/event.h"
#include "reports/csv/trace.h"
#include "reports/models/model.h"
#include "reports/profile/profile.h"

typedef struct {
    bool heap;  /* allocators are hooked */
    bool calls; /* record call edges and inclusive costs */
    bool self;
    bool skips;                           /* some function may have ROLE_SKIPPED */
    uint64_t max_calls, max_instructions; /* 0 for no limit */
    uint32_t max_allocations;             /* rows kept in the profile */
    /* If set, hears of every listed block as it ends. The block has a site, but no stack. */
    void (*on_block)(void *context, const Profile *profile, const ProfileAllocation *block);
    void *on_block_context;

    bool branch;
    /* The rest need addresses. */
    bool fields, cache, dataflow;
    const Model *model; /* for a second critical path, or NULL */
    GStrv types;        /* each "SITE=TYPE" */
    ProfileCaches caches;
    /* If set, hears of every access and branch, in order. */
    void (*on_trace)(void *context, const TraceRow *row);
    void *on_trace_context;
} RecorderOptions;

typedef struct {
    uint64_t regions, instructions, allocations;
} RecorderProgress;

typedef struct Recorder Recorder;

Recorder *recorder_new(const RecorderOptions *options, Code *code);
void recorder_free(Recorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorder, recorder_free)

EventSink recorder_sink(Recorder *recorder);
RecorderProgress recorder_progress(const Recorder *recorder);

/* Whether any instruction of a Function or InlinedCopy has run in a region, counted or not. */
bool recorder_saw(const Recorder *recorder, const void *code);

/* Ends the recording and hands over the profile, marked incomplete if a limit was reached. How the
 * run was made is left for the caller to fill in. */
Profile *recorder_finish(Recorder *recorder);
/* Then, the first thing that the run showed to be wrong with the options, or NULL. */
const char *recorder_fault(const Recorder *recorder);
