/* The state of a Target, and its commands to GDB, for this folder and its subfolders. */
#pragma once

#include "driver/decode/decoder.h"
#include "driver/gdb/launch.h"
#include "driver/gdb/machines.h"
#include "mi/session.h"

typedef struct Target Target;

typedef struct {
    GPid task;
    uint64_t stop_pc; /* GDB last saw the thread stop here. */
    Registers registers;
    RegisterSet known;
    bool running;
    /* The number of steps that it was last resumed for, or 0 if it was continued. */
    uint32_t steps;
    int signal;          /* GDB will deliver this signal when the thread is resumed, or it is 0. */
    bool will_rehit;     /* The thread stands on a breakpoint that GDB will not step over. */
    bool in_place;       /* The thread is stepping over a breakpoint with displaced stepping off. */
    bool takes_trap;     /* A SIGTRAP is to be delivered when the thread is resumed. */
    bool is_held;        /* target_hold_threads() has stopped the thread. */
    bool is_interrupted; /* GDB has been asked to stop the thread, and has not yet. */
    bool is_pausing;     /* That stop is to be reported. */
    int64_t sleep_ends;  /* The system call that was last interrupted times out by this time. */
    uint64_t switches;   /* The thread's count of context switches at that interruption. */
    /* GDB has refused a command for the thread. That is fatal unless the thread turns out to be
     * dying. */
    GError *refusal;
    int64_t refused_at;
} TargetThread;

enum { BREAKPOINT_MAX_SIZE = 4 };

typedef struct {
    uint32_t users;
    /* The rest is for the local backend. */
    uint64_t number; /* GDB's number for the breakpoint, or 0 while it is lifted. */
    bool is_hardware;
    uint8_t original[BREAKPOINT_MAX_SIZE];
    uint8_t first_original[BREAKPOINT_MAX_SIZE]; /* The bytes before the program changed them. */
} Breakpoint;

static inline bool breakpoint_is_in_memory(const Breakpoint *breakpoint)
{
    return breakpoint && breakpoint->number && !breakpoint->is_hardware;
}

struct Target {
    const struct Backend *backend;
    struct LocalState *local;   /* The state of the local backend, or NULL. */
    struct RemoteState *remote; /* The state of the remote backend, or NULL. */
    struct Emulator *emulator;  /* The state of the backend that needs no GDB, or NULL. */
    const Launch *launch;
    const Machine *machine;
    const Convention *convention;
    MiSession *session;      /* This is NULL if there is no GDB. Commands then do nothing. */
    struct Process *process; /* The program or its emulator, if that is our child. */
    GPid pid;                /* The id of that process, or 0. */
    GError *error;           /* Once this is set, commands do nothing. */
    /* With `outlasts_failures`, target_fail() sets `failure` instead, which blocks no command. The
     * process has to be restored, and a skipped command could leave a thread half changed. */
    GError *failure;
    bool outlasts_failures;
    /* If set, this is called each time that GDB is told to resume a thread. */
    void (*note_resume)(Target *target, bool steps);
    bool is_refused;     /* `error` is GDB's answer to a command. */
    GArray *stops;       /* The Stops that have not been reported yet. */
    GHashTable *threads; /* GDB's id → TargetThread */
    GTree *breakpoints;  /* address → Breakpoint */
    uint32_t threads_seen, threads_refused;
    /* GDB may refuse commands for a dying thread, which must not fail the run. */
    bool threads_die_unannounced;
    bool is_bare, exited, is_detached;
    bool has_failed_call; /* See host_undo_interruption(). */
    RegisterSet readable;
    struct {
        uint32_t number;
        const char *name;
    } registers[REGISTER_COUNT]; /* GDB's number and name for each register. */
};

TargetThread *target_thread(Target *target, uint32_t thread);

/* Runs a command for `thread`, or for none if that is 0. The caller frees the result. */
MiRecord *target_query(Target *target, uint32_t thread, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
#define target_command(...) target_succeeded(target_query(__VA_ARGS__))
bool target_succeeded(MiRecord *result);
/* Fails the target with an error of the MI session, and adds what the user can do about it. */
void target_fail_with(Target *target, const GError *cause);
