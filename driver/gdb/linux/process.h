/* The program as our child process.
 *
 * We fork it ourselves and let GDB attach, since GDB's own `run` changes a program's environment,
 * argv[0] and process group. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "driver/gdb/launch.h"

typedef struct Process Process;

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
