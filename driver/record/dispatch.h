/* Starts the analyses that the options ask for, and passes events on to them. Each dispatch_X()
 * calls the member X of every running Analysis that has one; analysis.h describes those. */
#pragma once

#include "driver/record/analysis.h"

typedef struct Dispatch Dispatch;

Dispatch *dispatch_new(const RecorderOptions *options, const Code *code, ProfileBuilder *builder);
void dispatch_free(Dispatch *dispatch);

/* What the running analyses need from the recorder. */
typedef struct {
    bool order;       /* They need the runs in order, and cannot use totals. */
    bool single_runs; /* They cannot use EVENT_REPEATS. */
    bool arrivals;    /* They need the targets of returns and of indirect jumps and calls. */
    bool frames; /* They need the call stack as it is during each run, and the region's callers. */
} DispatchNeeds;

DispatchNeeds dispatch_needs(const Dispatch *dispatch);

void dispatch_prepare(Dispatch *dispatch, const BasicBlock *block);
void dispatch_runs(Dispatch *dispatch, const EventContext *context, const Run *runs, size_t count);
void dispatch_repeats(Dispatch *dispatch, const EventContext *context, const Repeats *repeats);
void dispatch_event(Dispatch *dispatch, const EventContext *context, const Event *event);
void dispatch_irregular(Dispatch *dispatch, const Run *run, const Cost *cost);
void dispatch_total(Dispatch *dispatch, const BasicBlock *block, uint64_t runs, uint64_t taken);
void dispatch_arrive(Dispatch *dispatch, const EventContext *context, const BasicBlock *from,
                     uint64_t target, Counters *counters);
void dispatch_finish(Dispatch *dispatch, const EventContext *context);

/* Returns the first message that an analysis added to AnalysisSetup.faults, or NULL. */
const char *dispatch_fault(const Dispatch *dispatch);
