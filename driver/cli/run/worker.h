/* With --pid, the tracing is done by a child of the process that the user started. If that one is
 * killed or suspended, even with its whole process group, this worker is not, and can still leave
 * the traced process as it was. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Forks the worker, which gets SIGTERM if its parent dies. Returns true in the worker, and sets
 * `parent`. In the parent, it returns false once the worker has ended, and sets `status`. Call this
 * after interrupts_catch(), whose pipe then carries the parent's interrupts to the worker. */
bool worker_fork(GPid *parent, int *status, GError **error);
/* Once the process has been let go, makes the worker share its parent's fate. */
void worker_rejoin(GPid parent);
