/* Makes the kernel's random bytes repeat, for --seed. Without a seed, nothing is replaced. */
#pragma once

#include "driver/gdb/target.h"
#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* Call this for a thread at a new program's first instruction. */
void seed_start_program(Trace *trace, Thread *thread);
/* Replaces the bytes that a getrandom has returned. */
void seed_fill(Trace *trace, Thread *thread, uint64_t buffer, int64_t count);
/* Handles a STOP_RANDOM, and resumes the thread. */
void seed_take_stop(Trace *trace, Thread *thread, const Stop *stop);
