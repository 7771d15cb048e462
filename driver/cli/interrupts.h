/* Turns the signals that ask us to stop into Interrupts on a pipe. */
#pragma once

#include <glib.h>
#include <signal.h>

/* Returns the end to read, or -1. `ignored` gets the signals that the program should start out
 * ignoring, as it would have without us. Also keeps a closed pipe or a file size limit from killing
 * us: the write fails instead. */
int interrupts_catch(sigset_t *ignored, GError **error);

/* After the run, Ctrl-C ends us as it would any program. */
void interrupts_release(void);
