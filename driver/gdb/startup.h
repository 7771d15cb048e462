/* Starts GDB and the program, and ends both. */
#pragma once

#include "driver/gdb/backend.h"
#include "driver/gdb/launch.h"
#include "driver/gdb/target.h"

/* The first stops are the start of the program's thread and its STOP_EXEC. An adopted child with
 * memory of its own has that stop at once, wherever it stands. */
Target *target_start(const Backend *backend, const char *gdb, const Launch *launch,
                     const Decoder *decoder, GError **error);
/* Ends the tracing of a program that is still. Only its STOP_EXIT is reported afterwards. */
void target_detach(Target *target);
/* Ends GDB and, if it still runs, the program. Returns its exit status, or 128+N with N in
 * `signal_number`. Of an adopted child it is only known whether some signal killed it, which is
 * given as SIGKILL. `kill` ends the program's orphans too; without it, a program that the user's
 * server runs is left running. */
int target_finish(Target *target, bool kill, int *signal_number);
void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)
