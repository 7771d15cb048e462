/* Gives a new program a stack whose address does not depend on the size of its environment.
 *
 * Linux puts the environment at the top of the stack, and everything else right below it. How
 * variables are aligned, and so which way the C library's string functions go, would otherwise
 * change with every variable that is set. */
#pragma once

#include "driver/tracer/engine.h"

/* For a thread at the program's first instruction. False if it is left to its next stop. */
bool initial_stack_move(Trace *trace, const Thread *thread);
