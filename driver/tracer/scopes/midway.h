/* Begins to count a thread that was stopped at an arbitrary instruction of its native code.
 * Functions that return false have left the thread to its next stop. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* The kernel aborts a restartable sequence that a stop has interrupted, but not if an engine has
 * moved the thread since. This does it in the kernel's place. */
bool midway_abort_section(Trace *trace, const Thread *thread);
bool midway_begin_region(Trace *trace, Thread *thread);
