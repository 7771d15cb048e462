/* Makes the rows of --trace. The analysis of single accesses calls these functions as it goes,
 * since it knows each access's data object. */
#pragma once

#include "driver/record/analysis.h"

/* This adds the row of a return, or an indirect jump or call, that was the last of its runs. */
extern const Analysis trace_analysis;

/* Adds the load, the store or both that an operand of `site` made. `object` labels its data object.
 */
void trace_add_access(const RecorderOptions *options, const EventContext *context, const Site *site,
                      uint32_t operand, uint64_t address, uint64_t size, const char *object);
/* Adds the branch, jump, call or return that ends a run, if there is one and its target is known.
 * `has_next` says that run[1] is the next run. */
void trace_add_exit(const RecorderOptions *options, const EventContext *context, const Run *run,
                    bool has_next);
