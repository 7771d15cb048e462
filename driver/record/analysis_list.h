/* The analyses that run on one thread. Each list_X() calls the member X of every one that has it;
 * analysis.h describes those. */
#pragma once

#include "driver/record/batch.h"

typedef struct {
    const Analysis *analysis;
    void *state;
} RunningAnalysis;

typedef struct {
    RunningAnalysis *first, *end;
    bool takes_arrivals;
    bool has_counters, has_frames; /* These say what is replayed of the frames' log. */
    FrameReplay replay;
} AnalysisList;

#define LIST_CALL_EACH(list, function, ...)                                                        \
    for (const RunningAnalysis *each = (list)->first; each != (list)->end; each++)                 \
        if (each->analysis->function)                                                              \
    each->analysis->function(each->state, __VA_ARGS__)

void list_prepare(const AnalysisList *list, const BasicBlock *block);
/* Calls `arrive`, and `runs` or `repeats`. */
void list_batch(AnalysisList *list, const Batch *batch);
/* `stack` is that of the thread's region, or NULL. */
void list_event(const AnalysisList *list, const EventContext *context, ReplayedStack *stack,
                const Event *event);
