/* Begins and ends the tracing of a process that was running before, and that runs on afterwards. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* Sets the process up at its first STOP_ATTACH. Every thread then has a stop to come. */
void attached_start(Trace *trace, Thread *thread);
/* Call this after each stop once the counting has ended. When all threads stand still, it takes
 * them out of the engine, restores the process and detaches. */
void attached_try_to_leave(Trace *trace);
/* Call this when the main loop has ended. If the process is still traced then, this makes the
 * engine let go of its threads as they run. */
void attached_finish(Trace *trace);
