/* What an engine must do.
 *
 * The tracer owns the program, finds the hooks in it, and keeps for each thread the scopes that say
 * whether it counts. An engine only moves threads, and reports what they ran. */
#pragma once

#include "driver/gdb/target.h"
#include "driver/tracer/hooks.h"
#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

typedef enum {
    CHANGE_SECCOMP,    /* The program is installing a filter. */
    CHANGE_SHARED_TLS, /* It is making a task that has both its memory and its thread pointer. */
} ProgramChange;

struct Engine {
    const char *name;
    void (*free)(Engine *engine);
    /* From now on, catch threads that reach the hook. Comes again when the hook changes. */
    void (*arm)(Engine *engine, const Hook *hook);
    /* Accounts for what a thread did up to a stop. True if it is to be moved on. */
    bool (*handle_stop)(Engine *engine, Thread *thread, const Stop *stop);
    void (*advance)(Engine *engine, Thread *thread);
    /* The thread is gone, or its program has been replaced. */
    void (*retire)(Engine *engine, Thread *thread);
    /* Comes after each stop, and when it is woken. Reports what running threads have done, all of
     * it if `wholly`, and returns how many milliseconds it can wait. */
    int (*poll)(Engine *engine, bool wholly);

    /* The rest is for an engine that follows threads without stopping them, and else NULL. */
    bool follows_in_process; /* it is doing so */
    int wake_fd;             /* can be read when it wants to serve */
    /* The thread stands at a new program's first instruction, and can be made to run ours. */
    void (*start)(Engine *engine, Thread *thread);
    /* Sees each stop first, and may change it. False if it will repeat the stop later. */
    bool (*accept)(Engine *engine, Thread *thread, Stop *stop);
    /* The code in a range means something else now, or is gone. */
    void (*forget)(Engine *engine, uint64_t start, uint64_t end, bool is_gone);
    /* Comes before the module is hooked. */
    void (*load)(Engine *engine, const Module *module);
    /* Comes before `thread` makes the change. */
    void (*adapt)(Engine *engine, const Thread *thread, ProgramChange change);
    /* The address of code that has changed without forget(), or 0. */
    uint64_t (*find_stale)(Engine *engine);
    /* Lets running threads go native. */
    void (*release)(Engine *engine);
};
