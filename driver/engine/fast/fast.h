/* The fast engine: runs instrumented copies of the program's code inside the program. */
#pragma once

#include "driver/tracer/options.h"

Engine *fast_engine_new(Trace *trace);
/* The same, but where it cannot start it says why and steps. */
Engine *fast_engine_or_step_new(Trace *trace);
