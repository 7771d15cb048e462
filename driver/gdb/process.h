/* The program as our child process.
 *
 * We fork it ourselves and let GDB attach, since GDB's own `run` changes a program's environment,
 * argv[0] and process group. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "driver/gdb/errors.h"
#include "driver/symbols/binary.h"

typedef struct Process Process;

enum { TARGET_PATCH_MAX = 8 };

typedef struct {
    uint64_t address;
    uint8_t size;
    uint8_t original[TARGET_PATCH_MAX], bytes[TARGET_PATCH_MAX];
} Patch;

/* A process that a traced one has just made. */
typedef struct {
    GPid pid;
    bool shares_memory;   /* with its parent, until it executes a program */
    uint64_t system_call; /* where it has an instruction that makes one */
    GArray *patches;      /* Patch: those that it inherited, or NULL. Its follower frees them. */
} Child;

typedef struct {
    Child child; /* to be traced instead of a new process, if it has a pid */
    const char *path;
    char *const *argv;
    char *const *environment; /* NULL for our own */
    bool randomise;           /* leave address randomisation on */
    bool has_seed;            /* random bytes from the kernel are to repeat */
    uint64_t seed;
    uint32_t ordinal; /* of the process among those that are followed; it varies the seed */
    sigset_t ignored; /* the signals that we were started ignoring, and now catch */
    /* With one of these two, the target is remote. */
    const char *endpoint; /* of a GDB server that has the program already */
    const char *emulator;
    const char *sysroot;   /* where the copies of its libraries are */
    char *const *commands; /* for GDB, once it has connected; may be NULL */
} Launch;

/* The path that a shell would run. */
char *process_find_path(const char *name, GError **error);
bool process_is_script(const char *path);
/* Opens a program that we can trace. Unless another `runs_it`, it has to be executable. */
Binary *process_open_program(const char *path, bool runs_it, GError **error);

/* Forks a child that waits for process_release() before it executes the program. `tracer` is the
 * process that may attach to it. It dies with the caller. */
Process *process_fork(const Launch *launch, GPid tracer, GError **error);
/* Takes over a child that has been sent SIGSTOP, and lets our own children attach to it. One that
 * has ended already is TARGET_ERROR_NOT_FOUND. */
Process *process_adopt(const Child *child, GError **error);
/* The path of the program that `pid` has just executed, if it has been denied privileges that it
 * would have had untraced; else NULL. The caller frees it. */
char *process_lost_privileges(GPid pid);
GPid process_pid(const Process *process);
void process_release(Process *process);

/* For a child that ended before it became the program: says why. */
void process_explain_failed_exec(Process *process, GError **error);

/* Waits for the end of a child that is dead or dying. Returns its exit status, or 128+N, and sets
 * `signal_number` to N or 0. */
int process_reap(Process *process, int *signal_number);

/* Kills the processes that the program, now reaped, has left behind. */
void process_kill_orphans(Process *process);

/* Kills and reaps the child if that has not been done. */
void process_free(Process *process);
