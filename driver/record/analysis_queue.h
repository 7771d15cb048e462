/* Runs a list of analyses on a thread of their own. Each queue_X() copies its arguments, with all
 * that they point to for the moment, and that thread later calls list_X() with them. */
#pragma once

#include "driver/record/analysis_list.h"
#include "driver/util/pipeline.h"

typedef struct {
    Pipeline pipeline; /* pipeline_finish() ends the queue. */
    SymbolLock *lock;
    bool has_counters, has_frames;
} AnalysisQueue;

AnalysisQueue queue_make(AnalysisList *list, SymbolLock *lock);

/* These lend the SymbolLock if they have to wait for the analyses' thread. */
void queue_prepare(AnalysisQueue *queue, const BasicBlock *block);
void queue_batch(AnalysisQueue *queue, const Batch *batch);
void queue_event(AnalysisQueue *queue, const EventContext *context, ReplayedStack *stack,
                 const Event *event);
