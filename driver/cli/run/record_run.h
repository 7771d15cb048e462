/* Records one run of a program: it connects the tracer to a recorder, and adds the description of
 * the run and its notes to the profile. */
#pragma once

#include "driver/cli/run/engine_choice.h"
#include "driver/record/recorder.h"
#include "driver/tracer/options.h"

typedef struct {
    GStrv functions, skip, pool_alloc, pool_free;
    const char *from, *to;
    const char *arch;
    EngineChoice engine;

    RecorderOptions recorder;
    TraceOptions trace; /* record_run() fills in the choices, the engine and the tick. */
    /* If set, this is called once the program has inherited stepcount's descriptors, and then again
     * at intervals. */
    void (*on_start)(void *context);
    void *on_start_context;
    /* The progress of all processes together if children are followed, or NULL. */
    RecorderProgress *total_progress;
} RecordOptions;

typedef struct {
    Profile *profile; /* This is NULL if nothing was counted. */
    int exit_status;  /* The program's exit status. */
    int interrupt;    /* The signal that interrupted the run, or 0. */
    bool is_empty;    /* The only failure is that nothing was counted. */
    bool is_users;    /* The executable is the user's, and not one of the system's. */
} Recording;

/* After a failure there may still be a profile, marked incomplete. The caller frees it. */
bool record_run(const RecordOptions *options, Recording *recording, GError **error);
