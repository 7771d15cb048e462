/* Finds the places of interest in each module as it is loaded.
 *
 * They are taken from the symbol tables and not left to GDB, whose breakpoint on a name lands after
 * the prologue, misses clones, and picks one of several functions. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* A forked program is past its entry, and has run its ifunc resolvers. So may a remote one be. */
void loading_start_program(Trace *trace, Thread *thread, bool is_forked);
void loading_end_program(Trace *trace);
/* Finds the modules that came and went, and hooks the new ones. */
void loading_refresh(Trace *trace, const Thread *thread);
/* Does the trace's own business at the address where a thread stands. */
bool loading_handle_hook(Trace *trace, const Thread *thread);
/* Whether code of the user's calls the function with that symbol. */
bool loading_program_uses(const Trace *trace, const char *symbol);
