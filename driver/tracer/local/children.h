/* Stops the program's children, and hands them to whoever follows them.
 *
 * GDB 13 hangs or dies if it is told to stop at a vfork, so such a child runs free. It is made to
 * wait in a loop at execve until it has been stopped. Threads take turns at this, since the loop
 * has to be gone until that child has passed it. */
#pragma once

#include "driver/gdb/launch.h"
#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

void children_hook_module(Trace *trace, const Module *module);
/* For a thread that has just entered a function that makes a child in its own memory. False if its
 * stop will be repeated. */
bool children_expect(Trace *trace, const Thread *thread);
void children_take_fork(Trace *trace, const Thread *thread, GPid pid); /* resumes the thread */
void children_take_detached(void *data, Child child);                  /* `data` is the Trace */
/* Comes after each stop. True if it should come again soon. */
bool children_poll(Trace *trace);
