/* Spaces out a flood of signals: ones that are sent faster than their handler can be traced.
 *
 * The thread would otherwise never get any further. A signal is held back for as long as the last
 * one took to handle. Any that come in that time merge with it, as they would while it was blocked.
 * Timers are postponed instead; see signals.c. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* Call this for a thread that a signal with a handler has stopped. Returns true if the signal is
 * held back. */
bool floods_withhold(Trace *trace, Thread *thread, int number);
/* Sends again the held signals that are due, or with `all` every one. Returns true if some are
 * still held back. */
bool floods_poll(Trace *trace, bool all);
/* Forgets a thread that is gone. */
void floods_retire(Trace *trace, Thread *thread);
