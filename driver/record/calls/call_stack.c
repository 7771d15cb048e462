#include "driver/record/calls/call_stack.h"

/* A call of an inlined copy that has begun, and is not known to have ended. */
typedef struct {
    const MarkedCopy *copy;
    bool has_entered; /* The call has passed a MARK_ENTERS. */
} CopyCall;

void call_stack_unwind(CallStack *stack, uint64_t sp)
{
    if (stack->last && stack->last->has_sp && stack->sp < sp)
        stack->last = NULL; /* The call that ended the last run has already returned. */
    frames_pop_below(stack, sp);
    stack->live_sp = stack_pointer_of_level(sp);
    stack->scope = NULL;
}

void call_stack_shift(const CallGraph *graph, CallStack *stack, uint64_t low, uint64_t high,
                      uint64_t distance)
{
    while (stack->depth > 1 && frames_top(stack)->position.sp - low >= high - low)
        frames_pop(stack);
    for (uint32_t i = 0; i < stack->depth; i++)
        if (stack->frames[i].position.sp - low < high - low)
            stack->frames[i].position.sp += distance;
    for (uint32_t i = 0; stack->log && i < stack->depth; i++)
        frame_log_add(stack->log, stack->discarded->counters, stack->frames[i].position, i, true);
    if (stack->sp - low < high - low)
        stack->sp += distance;
    if (stack->live_sp - low < high - low)
        stack->live_sp += distance;
    if (stack->depth > 0)
        stack_peak_set_floor(graph->peak, stack);
    stack->scope = NULL;
}

uint32_t call_stack_outside_allocator(const CallStack *stack)
{
    uint32_t depth = stack->depth;
    while (depth > 0 && stack->frames[depth - 1].flags & FRAME_IN_ALLOCATOR)
        depth--;
    /* The PLT stub that led to the allocator is passed over too. */
    for (uint32_t i = depth; depth < stack->depth && i-- > 0;) {
        if (stack->frames[i].position.sp != stack->frames[depth].position.sp)
            break;
        if (stack->frames[i].is_stub)
            return i ? stack->frames[i - 1].flags : 0;
    }
    return depth ? stack->frames[depth - 1].flags : 0;
}

/* Returns whether a frame is outside every call of a chosen function, counted or not. */
static inline bool is_between_calls(uint32_t flags)
{
    return (flags & (FRAME_OUTSIDE | FRAME_WARM_UP)) == FRAME_OUTSIDE;
}

static uint32_t flags_for(const CallGraph *graph, const CallStack *stack, uint32_t caller,
                          uint32_t roles)
{
    /* Such code is traced only because a chosen function was inlined into it, so --skip and the
     * allocators' roles do not apply. */
    if (is_between_calls(caller) && !(roles & ROLE_CHOSEN))
        return FRAME_OUTSIDE;
    uint32_t flags = caller & (FRAME_SKIPPED | FRAME_IN_ALLOCATOR);
    if (roles & ROLE_SKIPPED)
        flags |= FRAME_SKIPPED;
    if (roles & ROLE_ALLOCATOR)
        flags |= FRAME_IN_ALLOCATOR;
    if (!(flags & FRAME_SKIPPED) && (!graph->self || roles & ROLE_CHOSEN))
        flags |= stack->warms_up ? FRAME_WARMS : FRAME_COUNTED;
    return stack->warms_up ? flags | FRAME_OUTSIDE | FRAME_WARM_UP : flags;
}

static inline CallEdge *count_edge(CallGraph *graph, const BasicBlock *from, const BasicBlock *to,
                                   Routine *routine)
{
    CallEdge *edge = call_edges_find(&graph->edges, from, to, routine);
    edge->count++;
    return edge;
}

static inline __attribute__((always_inline)) Frame *push(CallGraph *graph, CallStack *stack,
                                                         const BasicBlock *from, Routine *routine,
                                                         uint64_t sp, uint32_t flags)
{
    const bool shares_sp = stack->depth > 0 && frames_top(stack)->position.sp == sp;
    Frame *frame = frames_push(
        stack, shares_sp ? frames_top(stack)->position : (FramePosition){sp, stack->last}, routine,
        flags & FRAME_OUTSIDE ? NULL : count_edge(graph, from, NULL, routine), flags);
    if (flags & FRAME_COUNTED)
        frames_add_context(stack, frame);
    return frame;
}

static inline void add_call(CallGraph *graph, const Frame *frame, CallEdge *edge)
{
    if (!(frame->flags & FRAME_COUNTED))
        return;
    edge->calls++;
    graph->tree.all[frame->context].calls++;
}

/* Counts the call that pushed `frame`, and returns whether it came from FRAME_OUTSIDE code. */
static inline bool count_call(CallGraph *graph, const Frame *frame, uint32_t caller)
{
    const bool is_from_outside = is_between_calls(caller) && !is_between_calls(frame->flags);
    if (frame->flags & FRAME_WARM_UP) {
        graph->skips_left -= is_from_outside;
        return false;
    }
    if (is_from_outside && graph->calls_left == 0)
        return true;
    graph->calls_left -= is_from_outside;
    add_call(graph, frame, frame->edge);
    return is_from_outside;
}

/* A call of a chosen function is about to begin, with the frame at `index` as its caller. */
static void end_warm_up(const CallGraph *graph, CallStack *stack, uint32_t index)
{
    if (!stack->warms_up || graph->skips_left > 0 || !is_between_calls(stack->frames[index].flags))
        return;
    stack->warms_up = false;
    while (stack->depth > index + 1)
        frames_pop(stack);
}

static void push_first(CallGraph *graph, CallStack *stack, const Site *site, Routine *routine)
{
    const uint32_t caller = site->roles & ROLE_HOST && !stack->is_call ? FRAME_OUTSIDE : 0;
    const Frame *frame =
        push(graph, stack, NULL, routine, stack->sp, flags_for(graph, stack, caller, site->roles));
    stack_peak_set_floor(graph->peak, stack);
    if (stack->is_call)
        count_call(graph, frame, 0);
}

/* Returns the index of the real function that is running. The frames above it are inlined
 * copies. */
static inline uint32_t host_index(const CallStack *stack)
{
    uint32_t index = stack->depth - 1;
    while (stack->frames[index].copy)
        index--;
    return index;
}

static Routine *copy_routine(const CallGraph *graph, const MarkedCopy *copy)
{
    Routine **routine = ARRAY_SLOT(graph->copy_routines, Routine *, copy->id);
    if (!*routine) {
        SYMBOL_LOCK_HOLD(graph->lock);
        *routine = builder_copy_routine(graph->builder, copy->module, copy);
    }
    return *routine;
}

/* Returns whether a call of the routine is under way: it is running, or an inlined copy of its
 * first lines has begun a call. The instruction that goes on from such a copy to the rest of the
 * function may be the host's. */
static G_GNUC_NO_INLINE bool has_begun(const CallGraph *graph, const CallStack *stack,
                                       const Routine *routine)
{
    const Frame *host = &stack->frames[host_index(stack)];
    for (uint32_t i = 0; host->has_copy_calls && i < host->copy_calls->len; i++) {
        const MarkedCopy *copy = g_array_index(host->copy_calls, CopyCall, i).copy;
        if (copy_routine(graph, copy) == routine)
            return true;
    }
    return frames_top(stack)->routine == routine;
}

static bool push_function(CallGraph *graph, CallStack *stack, const BasicBlock *block,
                          Routine *routine, uint64_t sp)
{
    const uint32_t caller = frames_top(stack)->flags;
    const FunctionKind kind = block->kind;
    const bool is_part =
        kind == FUNCTION_OUTLINED || (kind == FUNCTION_PART && has_begun(graph, stack, routine));
    if (block->roles & ROLE_CHOSEN && !is_part)
        end_warm_up(graph, stack, stack->depth - 1);
    Frame *frame = push(graph, stack, caller & FRAME_OUTSIDE ? NULL : stack->last, routine, sp,
                        flags_for(graph, stack, caller, block->roles));
    if (is_part && graph->tree.all[frame->caller_context].routine == routine)
        frame->context = frame->caller_context;
    frame->is_stub = kind == FUNCTION_STUB;
    return !is_part && count_call(graph, frame, caller);
}

/* Handles a jump to a routine that already has a frame at this stack pointer by popping back to
 * that frame, and returns whether it did. Functions that jump to each other in a cycle would
 * otherwise grow the stack for ever. */
static bool rejoin(CallGraph *graph, CallStack *stack, Routine *routine)
{
    const uint64_t sp = frames_top(stack)->position.sp;
    for (uint32_t i = stack->depth; i-- > 0 && stack->frames[i].position.sp == sp;) {
        Frame *frame = &stack->frames[i];
        if (frame->routine != routine || frame->copy)
            continue;
        /* Whatever a skipped function jumps to stays skipped, and whatever a chosen function jumps
         * to stays inside its call. */
        if ((frame->flags ^ frames_top(stack)->flags) &
            (FRAME_SKIPPED | FRAME_OUTSIDE | FRAME_WARM_UP))
            return false;
        while (stack->depth > i + 1)
            frames_pop(stack);
        frame->has_copy_calls = false;
        if (frame->edge)
            add_call(graph, frame, count_edge(graph, stack->last, NULL, routine));
        return true;
    }
    return false;
}

/* Makes `copy` and the copies around it the frames above `host`. The edge of the first new frame
 * starts at `*from`, which is then set to NULL. */
static void enter_copies(CallGraph *graph, CallStack *stack, uint32_t host, const MarkedCopy *copy,
                         const BasicBlock **from)
{
    if (copy->outer)
        enter_copies(graph, stack, host, copy->outer, from);
    const uint32_t index = host + 1 + copy->depth;
    if (index < stack->depth && stack->frames[index].copy == copy)
        return;
    while (stack->depth > index)
        frames_pop(stack);
    const uint32_t caller = stack->frames[index - 1].flags;
    const BasicBlock *last = g_steal_pointer(from);
    push(graph, stack, caller & FRAME_OUTSIDE ? NULL : last, copy_routine(graph, copy),
         stack->frames[host].position.sp, flags_for(graph, stack, caller, copy->roles))
        ->copy = copy;
}

/* Returns whether a call begins at the mark. */
static bool pass_mark(Frame *host, const CallMark *mark)
{
    if (!host->copy_calls)
        host->copy_calls = g_array_new(FALSE, FALSE, sizeof(CopyCall));
    GArray *calls = host->copy_calls;
    if (!host->has_copy_calls)
        g_array_set_size(calls, 0);
    host->has_copy_calls = true;

    for (uint32_t i = 0; i < calls->len; i++) {
        CopyCall *call = &g_array_index(calls, CopyCall, i);
        if (call->copy != mark->copy)
            continue;
        const bool enters_again = mark->kind == MARK_ENTERS && call->has_entered;
        call->has_entered |= mark->kind == MARK_ENTERS;
        if (mark->kind == MARK_ENDS)
            g_array_remove_index_fast(calls, i);
        return enters_again;
    }
    if (mark->kind != MARK_ENTERS && mark->kind != MARK_JOINS && mark->kind != MARK_BELONGS)
        return false;
    g_array_append_vals(calls, &(CopyCall){mark->copy, mark->kind != MARK_BELONGS}, 1);
    return mark->kind != MARK_JOINS;
}

static bool is_outermost_chosen(const MarkedCopy *copy)
{
    for (const MarkedCopy *outer = copy->outer; outer; outer = outer->outer)
        if (outer->roles & ROLE_CHOSEN)
            return false;
    return copy->roles & ROLE_CHOSEN;
}

/* Brings the frames of inlined copies up to date for a run of `block`. Returns the number of calls
 * that FRAME_OUTSIDE code begins there. */
static G_GNUC_NO_INLINE uint32_t follow_copies(CallGraph *graph, CallStack *stack,
                                               const BasicBlock *block)
{
    const Site *site = block->sites[0];
    const uint32_t host = host_index(stack);
    const Site *last = stack->last ? block_last(stack->last) : NULL;
    const bool has_stayed =
        last && last->instruction.flow != FLOW_CALL && last->instruction.flow != FLOW_RETURN;
    const BasicBlock *from = has_stayed && last->function == site->function ? stack->last : NULL;
    const uint64_t address = site->address - site->module->bias;
    const uint64_t jump =
        has_stayed && site_next(last) != site->address ? last->address - site->module->bias : 0;

    uint32_t calls = 0;
    for (const CallMark *mark = block->marks; mark && mark->address == address; mark++) {
        if ((mark->from != MARK_FROM_ANYWHERE && mark->from != jump) ||
            !pass_mark(&stack->frames[host], mark))
            continue;
        if (stack->warms_up && is_outermost_chosen(mark->copy))
            end_warm_up(graph, stack, host);
        enter_copies(graph, stack, host, mark->copy, &from);
        const Frame *frame = &stack->frames[host + 1 + mark->copy->depth];
        calls += count_call(graph, frame, frame[-1].flags);
    }
    if (site->copy)
        enter_copies(graph, stack, host, site->copy, &from);
    while (stack->depth > host + 1 + (site->copy ? site->copy->depth + 1 : 0))
        frames_pop(stack);
    return calls;
}

const void *call_stack_scope(const BasicBlock *block, const Routine *routine)
{
    if (block->marks)
        return block;
    return block->sites[0]->copy ? (const void *)block->sites[0]->copy : routine;
}

/* A region that began midway has gone above its first frame. The function that is running now takes
 * the place of that frame, with no call. */
static G_GNUC_NO_INLINE void replace_first(CallGraph *graph, CallStack *stack,
                                           const BasicBlock *block, Routine *routine, uint64_t sp)
{
    const Site *site = block->sites[0];
    const bool is_entry =
        site->function && site->address - site->module->bias == site->function->address;
    const bool has_left =
        stack->last->flow == FLOW_RETURN || (stack->last->flow == FLOW_JUMP && !is_entry);
    Routine *first = has_left ? routine : stack->frames[host_index(stack)].routine;
    const uint32_t roles = (has_left ? block : stack->last)->roles;
    while (stack->depth > 0)
        frames_pop(stack);
    push(graph, stack, NULL, first, sp, flags_for(graph, stack, 0, roles));
    stack_peak_set_floor(graph->peak, stack);
    stack->highest_sp = sp;
}

uint32_t call_stack_move(CallGraph *graph, CallStack *stack, const BasicBlock *block,
                         Routine *routine)
{
    const Flow flow = stack->last && stack->last->has_sp ? stack->last->flow : FLOW_NEXT;
    const uint64_t sp = stack->sp + (flow == FLOW_CALL ? graph->convention->entry_depth : 0);
    if (G_UNLIKELY(flow != FLOW_NEXT && sp > stack->highest_sp))
        replace_first(graph, stack, block, routine, sp);
    if (flow != FLOW_NEXT)
        frames_pop_below(stack, stack->sp + (flow == FLOW_CALL));
    if (flow == FLOW_JUMP && stack->flags & FRAME_COUNTED)
        count_edge(graph, stack->last, block, NULL);
    if (G_UNLIKELY(call_tree_is_full(&graph->tree)))
        call_graph_prune_tree(graph);
    uint32_t calls = 0;
    if (stack->depth == 0)
        push_first(graph, stack, block->sites[0], routine);
    else if (flow == FLOW_CALL)
        calls = push_function(graph, stack, block, routine, stack->sp);
    else if (stack->frames[host_index(stack)].routine != routine && !rejoin(graph, stack, routine))
        calls = push_function(graph, stack, block, routine, frames_top(stack)->position.sp);
    if (G_UNLIKELY(block->is_in_copy || block->marks || frames_top(stack)->copy))
        calls += follow_copies(graph, stack, block);
    stack->flags = frames_top(stack)->flags;
    return calls;
}

/* Returns the instruction that the function of the frame at `index` is at. */
static const Site *site_of_frame(const CallStack *stack, uint32_t index)
{
    const uint64_t sp = stack->frames[index].position.sp;
    while (index < stack->depth && stack->frames[index].position.sp == sp)
        index++;
    const BasicBlock *call = index < stack->depth ? stack->frames[index].position.call : NULL;
    return block_last(call ? call : stack->last);
}

bool call_stack_is_in_call(const CallStack *stack)
{
    if (!(stack->flags & FRAME_OUTSIDE))
        return true;
    for (uint32_t i = 0; stack->last && i < stack->depth; i++) {
        const Frame *frame = &stack->frames[i];
        for (uint32_t c = 0; frame->has_copy_calls && c < frame->copy_calls->len; c++) {
            const CopyCall *call = &g_array_index(frame->copy_calls, CopyCall, c);
            const uint64_t address = site_of_frame(stack, i)->address;
            if (call->copy->roles & ROLE_CHOSEN &&
                spans_find(call->copy->unfinished, address - call->copy->module->bias))
                return true;
        }
    }
    return false;
}
