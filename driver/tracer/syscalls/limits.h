/* Keeps the fast engine's memory from counting against the limits that the program sets itself.
 * These return false if they have left the thread to its next stop. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* Call this once the engine has started in a new program, which may have inherited a limit. */
void limits_start_program(Trace *trace);

/* Call these two before and after a call that concerns RLIMIT_AS, and the second after mlockall
 * too. */
bool limits_before(Trace *trace, Thread *thread);
bool limits_after(Trace *trace, Thread *thread, int64_t result);
/* Gives a child, or a program that is no longer traced, the limit that was asked for. */
void limits_restore(const Trace *trace, GPid pid);
