/* Keeps the program's signals from behaving differently because it is traced. Functions that
 * return false have left the thread to its next stop. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* Call this first at a stop for a signal. */
bool signals_receive(Trace *trace, Thread *thread, int number);
/* Call this for a thread that is about to call rt_sigreturn. */
bool signals_leave_handler(Trace *trace, const Thread *thread);
