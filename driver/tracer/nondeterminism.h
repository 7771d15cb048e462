/* Notices when the program reads the clock or random bytes, after which its counts may differ from
 * run to run. */
#pragma once

#include "driver/tracer/hooks.h"
#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* `has_clocks` says that the program reads the clock through functions of this module. */
void variation_hook_module(Trace *trace, const Module *module, bool has_clocks);
void variation_set_filter(Trace *trace);
void variation_handle_hook(Trace *trace, const Thread *thread, const Hook *hook);
void variation_note(Trace *trace, Variation variation);
/* Fills in the result's `varies`. */
void variation_finish(const Trace *trace);
