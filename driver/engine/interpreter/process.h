/* The interpreter's engine for a Linux program. Its threads take turns, and one that is in a system
 * call lets the others run. */
#pragma once

#include "driver/tracer/options.h"

Engine *process_engine_new(Trace *trace);
