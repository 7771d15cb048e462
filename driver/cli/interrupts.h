/* Turns the signals that ask stepcount to stop into Interrupts on a pipe. */
#pragma once

#include <glib.h>
#include <signal.h>

/* Returns the pipe's read end, or -1. `ignored` gets the signals that the program should start out
 * ignoring, as it would have without stepcount. From now on, a closed pipe or a file size limit
 * makes a write fail and does not kill stepcount. */
int interrupts_catch(sigset_t *ignored, GError **error);

/* Lets Ctrl-C end stepcount as it would any program. Call it once the run is over. */
void interrupts_release(void);
