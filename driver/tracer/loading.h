/* Finds the places of interest in each module as it is loaded.
 *
 * They are taken from the symbol tables and not left to GDB, whose breakpoint on a name lands after
 * the prologue, misses clones, and picks one of several functions. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* Hooks the modules of a new program. A forked program is past its entry point, and has run its
 * ifunc resolvers; a remote one may be too. */
void loading_start_program(Trace *trace, Thread *thread, bool is_forked);
void loading_end_program(Trace *trace);
/* Finds the modules that came and went, and hooks the new ones. */
void loading_refresh(Trace *trace, const Thread *thread);
/* Does the tracer's own work at the hook where a thread stands, if there is one. Returns false if
 * the thread is left to its next stop. */
bool loading_handle_hook(Trace *trace, Thread *thread);
/* Returns whether the user's own code calls the function with that symbol. System libraries do not
 * count, since many import functions that few programs make them call. */
bool loading_program_uses(const Trace *trace, const char *symbol);
