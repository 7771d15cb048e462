/* What a Target keeps for a process on this machine. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "driver/gdb/launch.h"
#include "driver/gdb/linux/tracee.h"

/* The signals that a thread blocked before stepcount attached. */
typedef struct {
    GPid task;
    uint64_t mask;
    bool is_certain; /* The thread has SIGTRAP blocked now, whatever its mask was. */
} FirstMask;

typedef struct LocalState {
    int memory;         /* The descriptor of /proc/PID/mem. */
    GTree *patches;     /* address → Patch */
    GTree *old_patches; /* address → Patch, for those that were removed */
    /* address → Breakpoint, for those that were taken out while another thread might fork */
    GTree *old_breakpoints;
    uint64_t scratch;   /* See target_set_scratch(). */
    GPtrArray *filters; /* The program's seccomp filters, as seccomp.h takes them. */
    uint64_t linking_catchpoint;
    uint32_t threads_in_place; /* The number of threads that have TargetThread.in_place set. */
    /* The number of calls of target_hold_threads() that have not been released. */
    uint32_t holds;
    uint64_t exempt_start, exempt_end; /* See target_exempt_code(). */
    /* The hold for a vfork ends at this time if the vfork never comes. It is 0 if there is no such
     * hold. */
    int64_t holds_until;
    int64_t vfork_at; /* The time at which the last vfork was begun, or 0. */
    /* The times at which the program was first found dead, and last checked. */
    int64_t dead_at, looked_at;
    void (*take_child)(void *context, Child child);
    void *take_child_context;
    GArray *deferred; /* The deferred signals, or NULL unless target_defer_signals() is on. */
    bool executed, checks_steps, watches_forks, is_adopted, was_killed;
    bool is_executing;         /* GDB has announced an exec, and not yet its stop. */
    bool is_waking;            /* The SIGCONT that ends an adopted child's stop is still to come. */
    uint64_t announced_thread; /* The thread that GDB's latest record has announced, or 0. */

    /* ---- For an attached process ---- */
    bool is_attaching;     /* The threads have not run since GDB attached. */
    GArray *setup_signals; /* These came during target_begin_setup(), and are to be sent again. */
    GArray *first_masks;
    SignalAction first_trap_action;
    uint64_t own_page;    /* See target_note_own_page(). */
    GTree *used_scratch;  /* address → the original byte, for scratch memory that was written */
    bool calls_on_resume; /* target_call_on_resume() has been used. */
    int exit_status, fatal_signal;
} LocalState;
