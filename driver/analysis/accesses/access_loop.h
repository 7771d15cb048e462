/* Takes the accesses of a batch of runs in order. Each goes through the simulated caches, is
 * charged to its extent, is added to its stream and its data object's fields, and is written to the
 * trace.
 */
#pragma once

#include "driver/analysis/accesses/single_access.h"

AccessLoop *access_loop_new(AnalysisSetup *setup, Footprint *footprint);
void access_loop_free(AccessLoop *loop);

/* `has_next` says that runs[count] is the thread's next run. */
void access_loop_take(AccessLoop *loop, const EventContext *context, Core *core, const Run *runs,
                      size_t count, bool has_next);
void access_loop_repeat(AccessLoop *loop, const EventContext *context, Core *core,
                        const Repeats *repeats);
