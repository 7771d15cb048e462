/* The analyses that the options ask for, as one. Each function calls its namesake in analysis.h for
 * all that have it. */
#pragma once

#include "driver/record/analysis.h"

typedef struct Dispatch Dispatch;

Dispatch *dispatch_new(const RecorderOptions *options, const Code *code, ProfileBuilder *builder);
void dispatch_free(Dispatch *dispatch);

/* What the analyses that run need of the gate. */
typedef struct {
    bool order;    /* single runs, and not totals */
    bool arrivals; /* the targets of returns and of indirect jumps and calls */
    bool frames;   /* the call stack as it is during each run, and the region's callers */
} DispatchNeeds;

DispatchNeeds dispatch_needs(const Dispatch *dispatch);

void dispatch_prepare(Dispatch *dispatch, const BasicBlock *block);
void dispatch_runs(Dispatch *dispatch, const EventContext *context, const Run *runs, size_t count);
void dispatch_event(Dispatch *dispatch, const EventContext *context, const Event *event);
void dispatch_irregular(Dispatch *dispatch, const Run *run, const Cost *cost);
void dispatch_total(Dispatch *dispatch, const BasicBlock *block, uint64_t runs, uint64_t taken);
void dispatch_arrive(Dispatch *dispatch, const EventContext *context, const BasicBlock *from,
                     uint64_t target);
void dispatch_finish(Dispatch *dispatch, const EventContext *context);

/* The first of the setup's faults, or NULL. */
const char *dispatch_fault(const Dispatch *dispatch);
