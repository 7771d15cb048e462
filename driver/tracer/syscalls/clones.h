/* Keeps the children of unusual clones from meeting a breakpoint, or being taken for threads. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* Call these two before and after clone and clone3. The first returns false if the thread is left
 * to its next stop. */
bool clones_before(Trace *trace, Thread *thread);
/* `result` is 0 if the call was not made. */
void clones_after(Trace *trace, const Thread *thread, int64_t result);
/* Returns whether the thread is in a call that makes one of Trace.vm_children. */
bool clones_is_making_vm_child(const Thread *thread);
/* Brings the breakpoints back once those children are gone. Returns true while some are left. */
bool clones_poll(Trace *trace);
