/* The gate decides for each run whether it counts. It follows the call stack, adds up the costs,
 * stops at the limits, and passes the runs on to the analyses. */
#pragma once

#include "driver/record/recording.h"

/* Takes up to BATCH_MAX_RUNS runs of a thread that is in a region. Returns false if one of them
 * begins a call that --calls does not allow; the region must then be left. */
bool gate_runs(Recording *recording, ThreadRecord *thread, const Run *runs, size_t count);

/* These two take an EVENT_REPEATS of a thread that is in a region, and an EVENT_TOTAL. */
void gate_repeats(Recording *recording, ThreadRecord *thread, const Repeats *repeats);
void gate_total(Recording *recording, ThreadRecord *thread, const Event *event);
