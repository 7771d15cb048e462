/* With --from and --to, all threads are counted in windows: from an entry of one function to the
 * next entry of the other.
 *
 * A thread that reaches such a boundary waits there until every other thread has been paused. Only
 * then does the window open or close, and each thread begins or ends a region before it goes on.
 * Whatever the program orders before or after the entry therefore falls on that side of it. */
#pragma once

#include "driver/program/choice/choice.h"
#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* Makes the entry of a function a boundary. `role` is ROLE_OPENS or ROLE_CLOSES. */
void windows_hook(Trace *trace, const Module *module, const Function *function, Role role);
/* Call this wherever a stopped thread stands between two basic blocks. It begins or ends the
 * thread's region. Returns false if the thread has to wait; its stop is then repeated. */
bool windows_at_pc(Trace *trace, Thread *thread);
/* Call this after each stop. Returns true if it should be called again soon. */
bool windows_poll(Trace *trace);
/* Closes the window, if it is open, of a program that has been replaced. */
void windows_end_program(Trace *trace);
