/* Makes one run of a program into a profile. */
#pragma once

#include "driver/record/recorder.h"
#include "driver/tracer/options.h"

typedef struct {
    GStrv functions, skip, pool_alloc, pool_free;
    const char *arch;

    RecorderOptions recorder;
    TraceOptions trace; /* all but the choices and the tick */
    /* If set, is called once the program has inherited our descriptors, and again now and then. */
    void (*on_start)(void *context);
    void *on_start_context;
    RecorderProgress *family_progress; /* of all processes, if children are followed */
} RecordOptions;

typedef struct {
    Profile *profile; /* NULL if nothing was counted */
    int exit_status;  /* the program's */
    int interrupt;    /* the signal that ended the run, or 0 */
    bool is_empty;    /* the only failure is that nothing was counted */
    bool is_users;    /* the executable is not one of the system's */
} Recording;

/* After a failure there may still be a profile, marked incomplete. The caller frees it. */
bool record_run(const RecordOptions *options, Recording *recording, GError **error);
