/* The state of one trace, which the tracer and its engine share. */
#pragma once

#include "driver/gdb/linux/tracee.h"
#include "driver/gdb/target.h"
#include "driver/program/image/image.h"
#include "driver/tracer/options.h"
#include "driver/tracer/syscall_filter.h"
#include "driver/tracer/thread.h"

/* The call of vfork or posix_spawn whose child is to be followed next; see local/children.h. */
typedef struct {
    GPid task; /* The thread that makes the call, or 0. */
    /* The child has to turn up by this time, as the call may fail. It is 0 once the child has. */
    int64_t deadline;
    uint64_t loops[2]; /* The addresses at which the child is made to wait, or 0. */
    GArray *waiting;   /* The Stops of the threads that wait for their turn. */
} Spawning;

/* When the program first read something that differs from run to run. */
typedef struct {
    bool has_happened, was_in_region;
    uint64_t regions; /* So many regions had been entered by then. */
} FirstRead;

/* See scopes/windows.h. */
typedef struct {
    bool are_used, is_open;
    uint32_t at_boundary; /* This thread waits to open or close a window, unless it is 0. */
    uint32_t vdso_tries;  /* Threads have been let run out of the vDSO so often in that time. */
} Windows;

struct Trace {
    /* ---- What the caller gave, and gets back ---- */
    const TraceOptions *options;
    TraceResult *result;
    const EventSink *sink;
    Code *code;
    const Convention *convention;
    bool whole_program; /* No function is chosen, so everything is counted, or all in windows. */
    bool needs_order;   /* Totals will not do. This may become true just before a hook is armed. */

    /* ---- The parts that do the work ---- */
    const Platform *platform;
    Target *target;
    Engine *engine;
    int wake_fd; /* This becomes readable at an interrupt, or when the engine wants to be polled. */

    /* ---- The loaded code ---- */
    Image *image;
    Module *linker;        /* glibc's dynamic linker, or NULL. */
    GHashTable *hooks;     /* address → Hook */
    GHashTable *binaries;  /* The platform keeps the files that it has opened here, by name. */
    GHashTable *verified;  /* The addresses of the functions that a server was seen to have. */
    bool counts_binding;   /* The dynamic linker's lookups of symbols are counted. */
    bool is_set_up;        /* An attached process has had its first stop. */
    bool has_checked_code; /* rewriting_check() has run, at the program's exit. */

    /* ---- Threads and their stacks ---- */
    GHashTable *threads;    /* id → Thread */
    GPtrArray *suspended;   /* The scopes of the stacks that threads have switched away from. */
    uint64_t regions;       /* The number of regions that have been entered. */
    uint64_t first_sp;      /* A remote program's stack pointer at its start. */
    const Thread *alone;    /* The only thread that may run; see syscalls/running_alone.h. */
    GArray *deferred;       /* The Stops of the other threads in that time. */
    bool has_early_threads; /* Threads were made before the whole program's counting began. */
    bool has_goroutines;
    Windows windows;

    /* ---- Child processes ---- */
    Spawning spawning;
    /* The GPids of the live children that share the program's memory, but that GDB took for forked
     * ones. All software breakpoints are out of the memory while there are any. */
    GArray *vm_children;
    bool has_shared_tls; /* See CHANGE_SHARED_TLS. */

    /* ---- System calls ---- */
    /* `filter` points to `own_filter`, or to a place where the program can read it. */
    SyscallFilter *filter, own_filter;
    FirstRead first_reads[VARIATION_COUNT];
    uint64_t limit_excess; /* RLIMIT_AS is this much higher than the program has set it. */

    /* ---- Signals ---- */
    uint64_t quiet_signals;   /* The SIGNAL_BITs of the signals that do not stop a thread. */
    SignalAction trap_action; /* The program's own action for SIGTRAP. */
    /* The last signal that stopped a thread, and where, in case it turns out to be fatal. */
    struct {
        int signal;
        uint64_t pc;
    } last_signal;

    /* ---- The end of the run ---- */
    bool is_exiting;     /* The program has called exit; see Hook.exits. */
    bool counting_ended; /* No more events are sent: a limit was reached, or tracing has to stop. */
    bool released;       /* trace_release() has taken the hooks out. */
    bool wants_detach;   /* GDB is to detach as soon as all threads are still. */
    bool is_detached;
};

void trace_emit(Trace *trace, const Event *event);
/* Tells the user something about the counts, once however often it is said. */
void trace_note(Trace *trace, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Marks the counts as cut short, unless they are already, or the counting has ended. */
void trace_cut_short(Trace *trace, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Ends the counting for good, and has GDB detach. */
void trace_detach(Trace *trace);
bool trace_is_in_region(const Trace *trace); /* Returns whether any thread is in a region. */
/* Implements ImageSource.read for a Trace. */
size_t trace_read_memory(void *trace, uint64_t address, void *buffer, size_t size);
/* Ends the counting, after which the program runs natively with GDB only looking on. */
void trace_release(Trace *trace);
