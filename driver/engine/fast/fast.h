/* The fast engine is a dynamic binary translator: the program runs instrumented translations of its
 * own code, which log what they do to memory that it shares with stepcount. */
#pragma once

#include "driver/tracer/options.h"

Engine *fast_engine_new(Trace *trace);
/* Makes a fast engine that falls back to stepping, with a note of why, if it cannot start. */
Engine *fast_engine_or_step_new(Trace *trace);
