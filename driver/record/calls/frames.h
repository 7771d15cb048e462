/* The frames of a CallStack, and the commonest changes to them. These functions are inline for the
 * gate's loop; call_stack.c has the general case. */
#pragma once

#include "driver/record/calls/call_edges.h"
#include "driver/record/calls/call_tree.h"
#include "driver/record/calls/frame_replay.h"
#include "driver/record/calls/stack_effect.h"
#include "driver/record/cost.h"
#include "driver/util/array_slot.h"

/* These flags describe a frame, and so the instructions that run in it. */
enum {
    FRAME_COUNTED = 1,
    FRAME_SKIPPED = 2,
    FRAME_IN_ALLOCATOR = 4,
    /* No chosen function is on the stack, only the host of an inlined one and what that calls. */
    FRAME_OUTSIDE = 8,
    /* The frame is in a call that --skip-calls leaves out. It then has FRAME_OUTSIDE too, and
     * FRAME_WARMS in place of FRAME_COUNTED. */
    FRAME_WARM_UP = 16,
    FRAME_WARMS = 32,
};

typedef struct {
    Cost at_entry;
    FramePosition position;
    Routine *routine;
    const MarkedCopy *copy; /* The inlined copy, or NULL for a real function. */
    CallEdge *edge;         /* The edge that led here, or NULL with FRAME_OUTSIDE. */
    /* The edge that gets the frame's cost. That is `edge` only in the outermost frame of a
     * recursion, so that nothing is counted twice, and otherwise CallStack.discarded. */
    CallEdge *charged;
    GArray *copy_calls; /* In a host's frame, the CopyCalls under way. */
    uint32_t slot;      /* Its index in CallStack.active. */
    /* Its calling context and its caller's. They are the same if the frame is not counted. */
    uint32_t context, caller_context;
    uint8_t flags;
    bool is_stub;
    /* If this is false, `copy_calls` is NULL or left over from an earlier frame. */
    bool has_copy_calls;
} Frame;

typedef struct {
    Cost cost;      /* The cost of the region so far. The gate adds to it. */
    uint32_t flags; /* The FRAME_ flags of the top frame. */
    /* The gate keeps these three up to date. `scope` is the call_stack_scope() of the last run,
     * `last` is its basic block, and `sp` is the last stack pointer that a run reported. The frames
     * cannot change while runs stay in one scope and report no stack pointer, so the gate sets
     * `scope` to NULL whenever it sets `sp`. */
    const void *scope;
    const BasicBlock *last;
    uint64_t sp;

    /* The gate follows the real stack pointer too. Any use of the stack below `floor` may be a new
     * peak, unless it is more than `room` below the region's start, and so on another stack. */
    uint64_t live_sp, floor, room;
    /* The Run.outcome of the run that began the current interval, and the stack pointer there. */
    uint32_t first_outcome;
    uint64_t first_sp;

    /* The calls from outside the region that are under way: how many, which is more than one only
     * in vector code, the number of the first, and the stack pointer and cost at their start. */
    uint64_t open_calls, call_number, call_sp;
    Cost at_call;

    Frame *frames;
    uint32_t depth, capacity;
    /* The number of frames that each routine has on the stack, by its id plus 1. The first element
     * is for the frames that have no edge. */
    GArray *active;
    CallEdge *discarded; /* An edge that is never written to the profile. */
    FrameLog *log;       /* This is NULL if nothing needs it. */
    ReplayedStack *replayed;
    CallTree *tree;
    /* The stack pointer of the first frame if the region began midway, or else UINT64_MAX. */
    uint64_t highest_sp;
    bool is_call;
    bool warms_up; /* No call that counts has begun on it, and --skip-calls may leave out the next.
                    */
} CallStack;

void frames_grow(CallStack *stack);

static inline Frame *frames_top(const CallStack *stack)
{
    return &stack->frames[stack->depth - 1];
}

/* Returns whether a routine has one of the frames that share the top one's stack pointer. */
static inline bool frames_can_rejoin(const CallStack *stack, const Routine *routine)
{
    const uint64_t sp = frames_top(stack)->position.sp;
    for (uint32_t i = stack->depth; i-- > 0 && stack->frames[i].position.sp == sp;)
        if (stack->frames[i].routine == routine)
            return true;
    return false;
}

/* Pushes a real function's frame. `edge` is NULL with FRAME_OUTSIDE. The frame has its caller's
 * context until frames_add_context(). */
static inline __attribute__((always_inline)) Frame *frames_push(CallStack *stack,
                                                                FramePosition position,
                                                                Routine *routine, CallEdge *edge,
                                                                uint32_t flags)
{
    if (G_UNLIKELY(stack->depth == stack->capacity))
        frames_grow(stack);
    const uint32_t index = stack->depth++;
    const uint32_t slot = edge ? edge->routine_id + 1 : 0;
    const bool is_outermost = (*ARRAY_SLOT(stack->active, uint32_t, slot))++ == 0;
    Frame *frame = &stack->frames[index];
    frame->at_entry = stack->cost;
    frame->position = position;
    frame->routine = routine;
    frame->copy = NULL;
    frame->edge = edge;
    frame->charged = edge && is_outermost ? edge : stack->discarded;
    frame->slot = slot;
    frame->context = frame->caller_context = index ? frame[-1].context : ROOT_CONTEXT;
    frame->flags = (uint8_t)flags;
    frame->is_stub = frame->has_copy_calls = false;
    if (stack->log)
        frame_log_add(stack->log, frame->charged->counters, position, index, true);
    return frame;
}

/* Gives a new frame a context of its own, which is returned. */
static inline __attribute__((always_inline)) Context *frames_add_context(const CallStack *stack,
                                                                         Frame *frame)
{
    frame->context = call_tree_child(stack->tree, frame->caller_context, frame->routine);
    return &stack->tree->all[frame->context];
}

static inline __attribute__((always_inline)) void frames_pop(CallStack *stack)
{
    const Frame *frame = &stack->frames[--stack->depth];
    g_array_index(stack->active, uint32_t, frame->slot)--;
    cost_add_since(&frame->charged->inclusive, &stack->cost, &frame->at_entry);
    call_tree_charge(stack->tree, frame->context, frame->caller_context, &stack->cost,
                     &frame->at_entry);
    if (stack->log)
        frame_log_add(stack->log, frame->charged->counters, frame->position, stack->depth, false);
}

/* The first frame stays until the region ends. */
static inline __attribute__((always_inline)) void frames_pop_below(CallStack *stack, uint64_t sp)
{
    while (stack->depth > 1 && frames_top(stack)->position.sp < sp)
        frames_pop(stack);
}
