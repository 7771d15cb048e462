/* Spaces out signals that are sent faster than their handler can be traced.
 *
 * The thread would otherwise never get any further. A signal is held back for as long as the last
 * one took, and any that come in that time merge with it, as they would while it was blocked.
 * Timers are postponed instead: see signals.c. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* For a thread that a signal with a handler has stopped. True if the signal has been taken away. */
bool floods_withhold(Trace *trace, Thread *thread, int number);
/* Sends again those that are due, or with `all` every one. True if some are still held back. */
bool floods_poll(Trace *trace, bool all);
/* For a thread that is gone. */
void floods_retire(Trace *trace, Thread *thread);
