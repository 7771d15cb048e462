/* Starts GDB and the program, and ends both. */
#pragma once

#include "driver/gdb/backend.h"
#include "driver/gdb/launch.h"
#include "driver/gdb/target.h"

/* Starts GDB and the program. The first stops are STOP_THREAD_START and STOP_EXEC. An adopted child
 * with memory of its own has its STOP_EXEC at once, wherever it stands. For a launch with a pid,
 * see local/attaching.h. */
Target *target_start(const Backend *backend, const char *gdb, const Launch *launch,
                     const Decoder *decoder, GError **error);
/* Detaches from a program for which target_is_still() holds. Only its STOP_EXIT is reported
 * afterwards. */
void target_detach(Target *target);
/* Ends GDB and, if it still runs, the program. Returns the program's exit status, or 128+N with N
 * in `signal_number`. For an adopted child, any fatal signal is given as SIGKILL, since no more is
 * known. `kill` ends the program's orphans too. Without it, a program on the user's own server is
 * left running. An attached process always is, and its status is then 0. */
int target_finish(Target *target, bool kill, int *signal_number);
void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)
