/* Finds out which variant of an ifunc this processor runs. The resolver that picks it has no side
 * effects, so a thread runs it once for us and is then put back. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

bool resolvers_run(Trace *trace, const Thread *thread, uint64_t address, uint64_t *variant);
/* Tells the choice of other ifuncs that pick the same variant, as memcpy and memmove do. */
void resolvers_find_aliases(Trace *trace, const Thread *thread, Choice *choice, const Module *home,
                            const Function *resolver, uint64_t variant);
