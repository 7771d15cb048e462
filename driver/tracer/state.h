/* The state of one trace, which the tracer and its engine share. */
#pragma once

#include "driver/gdb/target.h"
#include "driver/program/image/image.h"
#include "driver/tracer/options.h"
#include "driver/tracer/syscall_filter.h"
#include "driver/tracer/thread.h"

/* The call of vfork or posix_spawn whose child is to be followed next. */
typedef struct {
    GPid task;         /* that makes it, or 0 */
    int64_t deadline;  /* for the child to turn up, as the call may fail; 0 once it has */
    uint64_t loops[2]; /* where the child is made to wait, or 0 */
    GArray *waiting;   /* Stop: of the threads whose turn is to come */
} Spawning;

/* A signal's action as the kernel takes it. */
typedef struct {
    uint64_t handler, flags, restorer, mask;
} SignalAction;

/* When the program first read something that differs from run to run. */
typedef struct {
    bool has_happened, was_in_region;
    uint64_t regions; /* that had been entered by then */
} FirstRead;

struct Trace {
    const TraceOptions *options;
    TraceResult *result;
    const EventSink *sink;
    Code *code;
    const Convention *convention;
    const Platform *platform;
    Target *target;
    GHashTable *binaries; /* The platform keeps the files that it has opened here, by name. */
    GHashTable *verified; /* The addresses of the functions that a server was seen to have. */
    Image *image;
    Module *linker; /* glibc's dynamic linker, or NULL */
    Engine *engine;
    GHashTable *hooks;      /* address → Hook */
    GHashTable *threads;    /* id → Thread */
    GPtrArray *suspended;   /* the scopes of stacks that were switched away from */
    uint64_t first_sp;      /* where the program stood at the start */
    uint64_t regions;       /* entered so far */
    uint64_t quiet_signals; /* bit n-1: signal n does not stop a thread */
    int wake_fd;      /* can be read when there is an interrupt, or the engine wants to serve */
    bool needs_order; /* the sink does; may become true before a hook is armed */
    Spawning spawning;
    SyscallFilter *filter, own_filter; /* The engine may keep it where the program can read it. */
    SignalAction trap_action;          /* the program's own for SIGTRAP */
    FirstRead first_reads[VARIATION_COUNT];
    uint64_t limit_excess; /* by which RLIMIT_AS is higher than the program has set it */
    bool has_goroutines;
    bool counts_binding;    /* Lookups are counted. */
    bool has_shared_tls;    /* See CHANGE_SHARED_TLS. */
    GArray *vm_children;    /* GPid: the live children in the same memory, for which GDB lifts its
                           breakpoints */
    bool is_exiting;        /* See Hook.exits. */
    const Thread *alone;    /* See syscalls/running_alone.h. */
    GArray *deferred;       /* Stop: those of the other threads in that time */
    bool has_checked_code;  /* as the program exits */
    bool has_early_threads; /* It made threads before the counting of the whole program began. */
    bool is_detached;
    bool wants_detach; /* GDB is to detach as soon as all threads are still. */
    bool whole_program;
    bool counting_ended; /* the sink wants no more */
    bool released;       /* and the program has been let go */
    struct {
        int signal;
        uint64_t pc;
    } last_signal;
};

void trace_emit(Trace *trace, const Event *event);
/* Tells the user something about the counts, once however often it is said. */
void trace_note(Trace *trace, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Marks the counts as cut short, unless they are already, or the sink has all that it wants. */
void trace_cut_short(Trace *trace, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Stops counting for good, and has GDB detach. */
void trace_detach(Trace *trace);
bool trace_is_in_region(const Trace *trace); /* whether any thread is */
/* Implements ImageSource.read for a Trace. */
size_t trace_read_memory(void *trace, uint64_t address, void *buffer, size_t size);
/* Ends the counting, after which the program runs natively with GDB only looking on. */
void trace_release(Trace *trace);
