/* The step engine: breakpoints catch the hooks, and GDB single-steps whatever is followed. It is
 * the reference for what a program did. */
#pragma once

#include "driver/target/engine.h"

Engine *step_engine_new(Trace *trace);
