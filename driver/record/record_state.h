/* The state of a recording, which the recorder shares with its gate. */
#pragma once

#include "driver/record/block_outcomes.h"
#include "driver/record/dispatch.h"

typedef struct {
    bool started;
    uint32_t id;
    uint32_t gaps; /* As in an EventContext. */
    uint64_t calls;
    Cost cost;
    uint64_t stack_low, stack_high; /* These are 0 if its stack's bounds are not known. */
    CallStack *stack;               /* The stack of the region that the thread is in, or NULL. */
} ThreadRecord;

typedef struct {
    RecorderOptions options;
    Code *code;
    ProfileBuilder *builder;
    SymbolLock lock;
    Dispatch *dispatch;
    DispatchNeeds needs;
    CallGraph *graph;
    FrameLog *log;
    BlockOutcomes outcomes;
    uint64_t instructions, calls; /* These have been counted so far, in all threads. */
    char *limit;                  /* A description of the limit that was reached, or NULL. */
} RecordState;

static inline bool state_is_in_region(const ThreadRecord *thread, uint32_t flags)
{
    return thread->stack && !(flags & (FRAME_SKIPPED | FRAME_OUTSIDE));
}

/* A context that was built apart and then copied would fail store forwarding. */
static inline void state_fill_context(EventContext *context, const RecordState *state,
                                      const ThreadRecord *thread, uint32_t flags)
{
    const CallStack *stack = thread->stack;
    context->in_region = state_is_in_region(thread, flags);
    context->counted = flags & FRAME_COUNTED;
    context->warms = flags & FRAME_WARMS;
    context->in_allocator = flags & FRAME_IN_ALLOCATOR;
    context->clock = state->instructions;
    context->thread = thread->id;
    context->gaps = thread->gaps;
    context->calls = thread->calls;
    context->call = stack && stack->open_calls ? stack->call_number : 0;
    context->entry_sp = stack ? stack->call_sp : 0;
    context->replay = NULL;
}

static inline uint64_t state_calls_left(const RecordState *state)
{
    const uint64_t limit = state->options.max_calls;
    return limit ? limit - state->calls : UINT64_MAX;
}

static inline void state_add_calls(RecordState *state, ThreadRecord *thread, uint64_t count)
{
    if (thread->stack && count > 0)
        call_stack_begin_calls(state->graph, thread->stack, state->calls, count);
    thread->calls += count;
    state->calls += count;
    state->graph->calls_left = state_calls_left(state);
}
