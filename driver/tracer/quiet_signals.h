/* Has GDB pass on the signals that no followed thread can be affected by, without a stop. */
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

/* Comes once a stop for a signal is settled. */
void quiet_signals_add(Trace *trace, Thread *thread);
/* Undoes the quieting, which is only safe while no thread is followed. */
void quiet_signals_clear(Trace *trace);
