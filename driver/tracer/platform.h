/* What the tracer does differently for a process on this machine (local/) and for a program behind
 * a GDB server (remote/). Functions that return false have left the thread to its next stop, or
 * have resumed it themselves. */
#pragma once

#include "driver/gdb/backend.h"
#include "driver/gdb/target.h"
#include "driver/program/code.h"
#include "driver/program/image/program_reader.h"
#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

struct Platform {
    const Backend *backend;
    /* The bounds of each thread's own stack are known, so a switch to another can be noticed. */
    bool knows_stacks;
    /* The program may have been running before it was reached. */
    bool may_be_under_way;

    /* This is called once GDB has the program. Returns how the program's code is to be read. */
    ImageSource (*begin)(Trace *trace);
    /* This is called when the main loop has ended, before the threads are retired. May be NULL. */
    void (*finish)(Trace *trace);
    /* This is called when the program is gone, and may add to the result. */
    void (*end)(Trace *trace);

    void (*start_thread)(Trace *trace, Thread *thread);
    /* Forgets a thread that is gone, or whose program has been replaced. May be NULL. */
    void (*retire_thread)(Trace *trace, Thread *thread);
    /* Sets up the new program in which the thread stands. This has to call
     * loading_start_program(). */
    bool (*start_program)(Trace *trace, Thread *thread, bool is_forked);

    /* Brings the image up to date, and appends the Modules that came and went. */
    void (*find_modules)(Trace *trace, const Thread *thread, GPtrArray *loaded,
                         GPtrArray *unloaded);
    /* Sets the platform's own hooks in a module that has been loaded. */
    void (*hook_module)(Trace *trace, const Module *module);
    /* Forgets what it has done to a module that is gone. May be NULL. */
    void (*unhook_module)(Trace *trace, const Module *module);
    /* Does the platform's own work at a hook, before the tracer's. May be NULL. */
    bool (*handle_hook)(Trace *trace, Thread *thread, const Hook *hook);
    /* Handles a thread that stands at a function of the C library that makes a system call. */
    bool (*enter_wrapper)(Trace *trace, Thread *thread, const Hook *hook);
    /* Tells the sink where the thread's stack is. `entry` is NULL, or else the thread is entering a
     * region and this is its return address. */
    bool (*find_stack)(Trace *trace, Thread *thread, const uint64_t *entry);
    /* Returns whether `pc`, in the vDSO, is in the code to which signal handlers return. */
    bool (*is_handler_exit)(Target *target, uint64_t pc);

    /* Sees each stop before the engine's handle_stop(). */
    bool (*take_stop)(Trace *trace, Thread *thread, const Stop *stop);
    /* This is called after the engine's handle_stop(), before the thread is resumed. May be
     * NULL. */
    bool (*finish_stop)(Trace *trace, Thread *thread);
    /* This is called after each stop. Returns how many milliseconds may pass until the next call.
     * May be NULL. */
    int (*poll)(Trace *trace);
    /* Takes all breakpoints and patches out of the program, once the counting is over. */
    void (*release)(Trace *trace);
    /* Resumes a thread after release(). */
    void (*run_freely)(Trace *trace, Thread *thread);
};
