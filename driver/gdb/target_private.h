/* What the files that implement target.h share. */
#pragma once

#include "driver/gdb/host/host.h"
#include "mi/session.h"

typedef struct {
    GPid task;
    uint64_t stop_pc; /* where GDB last saw it stop */
    Registers registers;
    RegisterSet known;
    bool running;
    uint32_t steps;     /* what it was last resumed for; 0 to continue */
    bool will_rehit;    /* it stands on a breakpoint that GDB will not step over */
    bool in_place;      /* it steps over a breakpoint with displaced stepping off */
    bool takes_trap;    /* it has a SIGTRAP to be delivered */
    bool is_held;       /* by target_hold_threads() */
    int64_t sleep_ends; /* at the latest, of the call that was last interrupted */
    uint64_t switches;  /* of context, by then */
    GError *refusal;    /* of a command for it: fatal unless the thread turns out to be dying */
    int64_t refused_at;
} TargetThread;

typedef struct {
    uint64_t number; /* GDB's; 0 while it is lifted */
    uint32_t users;
    bool is_hardware;
    uint8_t original[HOST_CODE_MAX];
    uint8_t first_original[HOST_CODE_MAX]; /* from before the program changed it */
} Breakpoint;

typedef struct Remote Remote;

struct Target {
    const Launch *launch;
    const Machine *machine;
    const Convention *convention;
    Remote *remote; /* or NULL */
    MiSession *session;
    Process *process;
    GError *error;
    GArray *stops;       /* Stop: those not yet reported */
    GHashTable *threads; /* GDB's id → TargetThread */
    GTree *breakpoints;  /* address → Breakpoint */
    GTree *patches;      /* address → Patch */
    GTree *old_patches;  /* likewise: those that were removed */
    GPtrArray *filters;  /* the program's seccomp filters, as seccomp.h takes them */
    int memory;
    uint64_t scratch;
    uint64_t linking_catchpoint;
    uint32_t threads_in_place, threads_refused;
    uint32_t holds;
    uint64_t spared_start, spared_end; /* See target_spare_code(). */
    int64_t holds_until;               /* if the vfork never comes; 0 while none is expected */
    int64_t vfork_at, dead_at; /* when the last was begun, and the program was found dead; or 0 */
    int64_t looked_at;         /* for such a death */
    bool is_refused;           /* `error` is GDB's answer to a command */
    void (*take_child)(void *context, Child child);
    void *take_child_context;
    GArray *put_off; /* signals; NULL unless they are being put off */
    bool executed, exited, is_detached, checks_steps;
    bool is_executing; /* GDB has announced an exec, and not yet its stop */
    bool is_adopted, was_killed;
    bool has_failed_call;
    bool is_waking; /* the SIGCONT that ends an adopted child's stop is still to come */
    uint32_t threads_seen;
    RegisterSet readable;
    struct {
        uint32_t number;
        const char *name;
    } registers[REGISTER_COUNT]; /* GDB's */
};

TargetThread *target_thread(Target *target, uint32_t thread);

/* Runs a command for `thread`, or for none if that is 0. The caller frees the result. */
MiRecord *target_query(Target *target, uint32_t thread, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
#define target_command(...) target_succeeded(target_query(__VA_ARGS__))
bool target_succeeded(MiRecord *result);

void target_fail_with(Target *target, const GError *cause);

void target_note_record(Target *target, const MiRecord *record);
/* Takes in one record, if one comes in time. */
bool target_pump(Target *target, int timeout_ms, int wake_fd);
/* Waits until the thread stands still or is gone, or the time is up. */
void target_await(Target *target, uint32_t thread, int64_t timeout_us);
/* For an exec after which GDB has stopped the program without saying so. */
void target_note_exec(Target *target);
void target_note_stop(Target *target, const MiRecord *record);

int target_signal_named(const char *name); /* "SIGSEGV" */

void target_end_vfork(Target *target);
/* Resumes the threads that are held, if nothing holds them. */
void target_resume_held(Target *target);

bool target_learn_registers(Target *target);
/* Forgets the old program's breakpoints and opens the new one's memory. */
void target_reset_memory(Target *target, uint32_t thread);
