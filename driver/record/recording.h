/* The state of a recording, which the recorder shares with its gate. */
#pragma once

#include "driver/record/block_outcomes.h"
#include "driver/record/dispatch.h"

typedef struct {
    bool started;
    uint32_t id;
    uint64_t calls;
    Cost cost;
    CallStack *stack; /* The stack of the region that the thread is in, or NULL. */
} ThreadRecord;

typedef struct {
    RecorderOptions options;
    Code *code;
    ProfileBuilder *builder;
    Dispatch *dispatch;
    bool wants_arrivals;
    CallGraph *graph;
    FrameLog *log;
    BlockOutcomes outcomes;
    uint64_t instructions, calls; /* These have been counted so far, in all threads. */
    char *limit;                  /* A description of the limit that was reached, or NULL. */
} Recording;

static inline EventContext recording_context(const Recording *recording, const ThreadRecord *thread,
                                             uint32_t flags)
{
    return (EventContext){
        .in_region = thread->stack && !(flags & (FRAME_SKIPPED | FRAME_OUTSIDE)),
        .counted = flags & FRAME_COUNTED,
        .in_allocator = flags & FRAME_IN_ALLOCATOR,
        .clock = recording->instructions,
        .thread = thread->id,
        .calls = thread->calls,
        .stack = thread->stack,
    };
}

static inline uint64_t recording_calls_left(const Recording *recording)
{
    const uint64_t limit = recording->options.max_calls;
    return limit ? limit - recording->calls : UINT64_MAX;
}

static inline void recording_add_calls(Recording *recording, ThreadRecord *thread, uint64_t count)
{
    thread->calls += count;
    recording->calls += count;
    call_graph_limit_calls(recording->graph, recording_calls_left(recording));
}

/* Tells the analyses the target of the thread's last return or indirect jump or call, if one is
 * pending. They add what they count for it to `counters`. */
static inline void recording_arrive(const Recording *recording, const ThreadRecord *thread,
                                    uint64_t target, Counters *counters)
{
    if (!thread->stack->leaving)
        return;
    const EventContext context = recording_context(recording, thread, thread->stack->flags);
    dispatch_arrive(recording->dispatch, &context, g_steal_pointer(&thread->stack->leaving), target,
                    counters);
}
