/* Starts the analyses that the options ask for, and passes events on to them. Those that take runs
 * do so on a second thread, if they all can. */
#pragma once

#include "driver/record/batch.h"

typedef struct Dispatch Dispatch;

/* The functions below may lend the SymbolLock, so none is called in a SYMBOL_LOCK_HOLD(). */
Dispatch *dispatch_new(const RecorderOptions *options, Code *code, ProfileBuilder *builder,
                       SymbolLock *lock);
void dispatch_free(Dispatch *dispatch);

/* What the running analyses need from the recorder. */
typedef struct {
    bool order;       /* They need the runs in order, and cannot use totals. */
    bool single_runs; /* They cannot use EVENT_REPEATS. */
    bool arrivals;    /* They need the targets of returns and of indirect jumps and calls. */
    bool counters;    /* They count something for the inclusive counters. */
    bool frames;      /* They need each run's frames, and the region's callers. */
} DispatchNeeds;

DispatchNeeds dispatch_needs(const Dispatch *dispatch);

/* These three are as in analysis_list.h. */
void dispatch_prepare(Dispatch *dispatch, const BasicBlock *block);
void dispatch_batch(Dispatch *dispatch, const Batch *batch);
void dispatch_event(Dispatch *dispatch, const EventContext *context, ReplayedStack *stack,
                    const Event *event);
void dispatch_irregular(Dispatch *dispatch, const Run *run, const Cost *cost);

/* Returns when the analyses have had everything. Only the functions below may follow. */
void dispatch_drain(Dispatch *dispatch);
void dispatch_total(Dispatch *dispatch, const BasicBlock *block, uint64_t runs, uint64_t taken);
void dispatch_finish(Dispatch *dispatch, const EventContext *context);
void dispatch_finish_last(Dispatch *dispatch);

/* Returns the first message that an analysis added to AnalysisSetup.faults, or NULL. */
const char *dispatch_fault(const Dispatch *dispatch);
