/* Stops the program's children, and hands them to whoever follows them.
 *
 * GDB 13 hangs or dies if it is told to stop at a vfork, so such a child runs free. An endless loop
 * is patched into execve, where the child waits until it has been stopped. Threads take turns at
 * this, since the loop has to stay out until that child has passed it. */
#pragma once

#include "driver/gdb/launch.h"
#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

void children_hook_module(Trace *trace, const Module *module);
/* Call this for a thread that has just entered a function that makes a child in its own memory.
 * Returns false if the thread has to wait for its turn; its stop is then repeated. */
bool children_expect(Trace *trace, const Thread *thread);
/* Handles a STOP_FORK, and resumes the thread. */
void children_take_fork(Trace *trace, const Thread *thread, GPid pid);
/* Takes a child that GDB has let go; see target_report_children(). `data` is the Trace. */
void children_take_detached(void *data, Child child);
/* Call this after each stop. Returns true if it should be called again soon. */
bool children_poll(Trace *trace);
