/* The step engine: breakpoints catch the hooks, and GDB single-steps whatever is followed. It is
 * the reference for what a program did. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

Engine *step_engine_new(Trace *trace);

/* For an engine that leaves some of its work to this one. */

/* Whether the thread is in the middle of something that this engine has to finish. */
bool step_is_busy(Thread *thread);
/* Takes over a system call that the thread was in when it stopped, before it is settled. */
void step_adopt_system_call(Thread *thread, const BasicBlock *block, uint64_t number);
