/* A quiet signal is one that GDB passes on without a stop. That is only safe while the signal
 * cannot reach a followed thread. */
#pragma once

#include <signal.h>

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

static inline bool signal_is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
           number == SIGTRAP || number == SIGABRT;
}

/* Makes the signal that stopped the thread quiet, if that is safe. Call this once the stop is
 * handled. */
void quiet_signals_add(Trace *trace, Thread *thread);
/* Makes all signals stop their threads again. Call this before a thread is followed. */
void quiet_signals_clear(Trace *trace);
