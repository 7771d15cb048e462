/* The step engine catches hooks with breakpoints, and has GDB single-step every thread that is
 * followed. It is the reference for what a program did. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

Engine *step_engine_new(Trace *trace);

/* The rest is for an engine that leaves some of its work to this one. */

/* Returns whether the thread is in the middle of something that this engine has to finish. */
bool step_is_busy(Thread *thread);
/* Takes over the system call that the thread was in when it stopped. Call this before
 * handle_stop. */
void step_adopt_system_call(Thread *thread, const BasicBlock *block, uint64_t number);
