/* The gate decides for each run whether it counts. It follows the call stack, adds up the costs,
 * stops at the limits, and passes the runs on to the analyses. */
#pragma once

#include "driver/record/record_state.h"

/* Takes up to BATCH_MAX_RUNS runs of a thread that is in a region. Returns false if one of them
 * begins a call that --calls does not allow; the region must then be left. */
bool gate_runs(RecordState *state, ThreadRecord *thread, const Run *runs, size_t count,
               RunWords words);

/* These two take an EVENT_REPEATS of a thread that is in a region, and an EVENT_TOTAL. */
void gate_repeats(RecordState *state, ThreadRecord *thread, const Repeats *repeats);
void gate_total(RecordState *state, ThreadRecord *thread, const Event *event);

/* Tells the analyses where the last run on a stack led, if they are waiting for that. */
void gate_arrive(RecordState *state, const ThreadRecord *thread, uint64_t target);
/* Tells them of the changes that were made to a stack outside the gate. */
void gate_pass_changes(RecordState *state, const CallStack *stack);
