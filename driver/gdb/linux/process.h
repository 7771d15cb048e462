/* Runs the program as our child process.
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
 * process that may attach to it. The child dies with the caller. */
Process *process_fork(const Launch *launch, GPid tracer, GError **error);
/* Takes over a process that has been sent SIGSTOP, and lets our own children, such as GDB, attach
 * to it. Fails with TARGET_ERROR_NOT_FOUND if it has ended already. */
Process *process_adopt(const Child *child, GError **error);
/* Returns the path of the program that `pid` has just executed, if tracing has cost it privileges,
 * and otherwise NULL. The caller frees it. */
char *process_lost_privileges(GPid pid);
GPid process_pid(const Process *process);
void process_release(Process *process);

/* Sets `error` to the reason why the child ended before it became the program. */
void process_explain_failed_exec(Process *process, GError **error);

/* Waits for the end of a child that is dead or dying. Returns its exit status, or 128+N, and sets
 * `signal_number` to N or 0. */
int process_reap(Process *process, int *signal_number);

/* Kills the processes that the program, now reaped, has left behind. */
void process_kill_orphans(Process *process);

/* Kills and reaps the child if that has not been done. */
void process_free(Process *process);
