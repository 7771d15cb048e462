/* The interface between the tracer and an engine.
 *
 * The tracer owns the program, finds the hooks in it, and keeps for each thread the scopes that say
 * whether it counts. An engine only moves threads, and reports what they ran. */
#pragma once

#include "driver/gdb/target.h"
#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

typedef enum {
    CHANGE_SECCOMP,    /* The program is installing a seccomp filter. */
    CHANGE_SHARED_TLS, /* It is making a task that shares its memory and its thread pointer. */
} ProgramChange;

struct Engine {
    const char *name;
    void (*free)(Engine *engine);
    /* Catches the threads that reach the hook from now on. This is called again if the hook
     * changes. */
    void (*arm)(Engine *engine, const Hook *hook);
    /* Accounts for what a thread did up to a stop. Returns true if the thread is to be advanced. */
    bool (*handle_stop)(Engine *engine, Thread *thread, const Stop *stop);
    /* Resumes a stopped thread, in the way that its scopes call for. */
    void (*advance)(Engine *engine, Thread *thread);
    /* Forgets a thread that is gone, or whose program has been replaced. */
    void (*retire)(Engine *engine, Thread *thread);
    /* Reports what running threads have done, including their counters if `wholly`. This is
     * called after each stop and each wakeup. Returns how many milliseconds may pass until the
     * next call. */
    int (*poll)(Engine *engine, bool wholly);
    /* Leaves a stopped thread of a local process in the program's own code, with nothing half done,
     * just before the hooks are taken out. Returns false if it may still need the engine's memory.
     * This may be called again. */
    bool (*withdraw)(Engine *engine, Thread *thread);

    /* The rest is for an engine that follows threads without stopping them. Others leave it 0, with
     * a `wake_fd` of -1. */
    bool follows_in_process; /* The engine is following threads in that way now. */
    int wake_fd;             /* This becomes readable when the engine wants to be polled. */
    /* Sets up a new program. The thread stands at its first instruction, and can run injected
     * code. */
    void (*start)(Engine *engine, Thread *thread);
    /* Sees each stop first, and may change it. Returns false if it will repeat the stop later. */
    bool (*accept)(Engine *engine, Thread *thread, Stop *stop);
    /* Notes that the code in a range has changed its meaning, or is gone. */
    void (*forget)(Engine *engine, uint64_t start, uint64_t end, bool is_gone);
    /* This is called before a new module is hooked. */
    void (*load)(Engine *engine, const Module *module);
    /* This is called before `thread` makes the change. */
    void (*adapt)(Engine *engine, const Thread *thread, ProgramChange change);
    /* Returns the address of code that has changed without a call of forget(), or 0. */
    uint64_t (*find_stale)(Engine *engine);
    /* Makes running threads return to the original code for good. */
    void (*release)(Engine *engine);
};
