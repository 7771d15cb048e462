/* Notices when the program reads the clock or random bytes, after which its counts may differ from
 * run to run; and with a seed, makes the kernel's random bytes repeat. */
#pragma once

#include "driver/tracer/engine.h"

void variation_hook_module(Trace *trace, const Module *module);
void variation_set_filter(Trace *trace);
void variation_attend(Trace *trace, const Thread *thread, const Hook *hook);
void variation_note(Trace *trace, Variation variation);
/* Fills in the result's `varies`. */
void variation_finish(const Trace *trace);

/* The rest does nothing without a seed. */

/* For a thread at a new program's first instruction. */
void variation_start_program(Trace *trace, Thread *thread);
/* Replaces the bytes that a getrandom has returned. */
void variation_fill(Trace *trace, Thread *thread, uint64_t buffer, int64_t count);
/* Attends to a STOP_RANDOM, and resumes the thread. */
void variation_take_stop(Trace *trace, Thread *thread, const Stop *stop);
