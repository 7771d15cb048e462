/* In a real program, a branch on what kind of run comes next is mispredicted too often. So scan()
 * first adds up the costs of many runs with no such branch, and lists the moves: the runs before
 * which the frames may change. Only those are then looked at one by one.
 *
 * take_one() is the general case. It takes the first run of each batch, and so all that stepping
 * delivers, which makes it the reference for the rest. */
#include "driver/record/gate.h"

#include <inttypes.h>

#include "driver/program/operand_values.h"

typedef struct {
    SmallCost before; /* The cost of the runs that were scanned before this one. */
    const Run *run;
} ListedMove;

/* The state of the gate during one batch. */
typedef struct {
    RecordState *state;
    ThreadRecord *thread;
    CallStack *stack;
    CallEdges *edges;
    FrameLog *log;
    const Run *runs;
    uint64_t ceiling; /* The stack's count of instructions must not pass this. */
    bool is_refused;
    /* This stretch is open: it begins at `stretch_start`, and has only its `interval_before`. */
    Stretch *last_stretch;
    const Run *stretch_start;
} Gate;

G_STATIC_ASSERT((int)BATCH_MAX_RUNS <= SMALL_COST_MAX_RUNS);

static inline Outcome *all_outcomes(const Gate *gate)
{
    return gate->state->outcomes.outcomes.items;
}

static void take_back(const Gate *gate, const Run *first, const Run *end)
{
    for (const Run *run = first; run < end; run++)
        all_outcomes(gate)[run->outcome].runs--;
}

/* Ends the open stretch, whose runs all had the same FRAME_ flags, and opens the next. */
static void close_stretch(Gate *gate, uint32_t flags, const Run *end)
{
    const Run *first = gate->stretch_start;
    Stretch *stretch = gate->last_stretch++;
    state_fill_context(&stretch->context, gate->state, gate->thread, flags);
    stretch->count = (uint32_t)(end - first);
    if (gate->state->needs.arrivals)
        stretch->address = first->block->sites[0]->address;
    if (!(flags & FRAME_COUNTED)) {
        take_back(gate, first, end);
        gate->thread->gaps += !(flags & FRAME_OUTSIDE);
    }
    gate->stretch_start = end;
    gate->last_stretch->interval_before = gate->log->interval - 1;
}

/* Passes a batch on with the log, which is then empty. */
static void pass_batch(RecordState *state, const CallStack *stack, const Run *runs, Batch *batch)
{
    FrameLog *log = state->log;
    batch->logged =
        (LoggedFrames){stack->replayed, runs,     log->changes, (size_t)(log->next - log->changes),
                       log->intervals,  log->sps, log->interval};
    dispatch_batch(state->dispatch, batch);
    frame_log_empty(log);
}

/* Passes on a counted run that changes no frames, and perhaps stands for Repeats. */
static void pass_single(RecordState *state, const ThreadRecord *thread, const Run *run, Batch batch)
{
    state->log->intervals[0] = 0;
    state->log->sps[0] = frames_top(thread->stack)->position.sp;
    Stretch stretch = {.count = 1};
    state_fill_context(&stretch.context, state, thread, thread->stack->flags);
    batch.stretches = &stretch;
    batch.stretch_count = batch.run_count = 1;
    pass_batch(state, thread->stack, run, &batch);
}

/* Brings the frames up to date for a run. Returns false if --calls refuses it. */
static G_GNUC_NO_INLINE bool move(Gate *gate, const Run *run)
{
    RecordState *state = gate->state;
    CallStack *stack = gate->stack;
    const uint32_t flags = stack->flags;
    const uint32_t calls =
        call_stack_move(state->graph, stack, run->block, outcomes_routine(&state->outcomes, run));
    if (stack->flags == flags && calls == 0)
        return true;
    if (run > gate->stretch_start)
        close_stretch(gate, flags, run);
    if (calls == 0)
        return true;
    /* An inlined call has no return, so the end of the last call that --calls allows only shows
     * when another begins. */
    const uint64_t left = state_calls_left(state);
    state_add_calls(state, gate->thread, MIN(calls, left));
    gate->is_refused = left == 0;
    return left > 0;
}

static inline __attribute__((always_inline)) void push_plain(const Gate *gate, CallStack *stack,
                                                             Outcome *from, const Outcome *to,
                                                             FramePosition position)
{
    Routine *routine = (Routine *)to->scope;
    CallEdge *edge = from->edge;
    if (G_UNLIKELY(!edge || edge->routine != routine))
        edge = from->edge = call_edges_find(gate->edges, stack->last, NULL, routine);
    edge->count++;
    edge->calls++;
    Frame *frame = frames_push(stack, position, routine, edge, stack->flags);
    frame->is_stub = to->is_stub;
    frames_add_context(stack, frame)->calls++;
}

/* Does what move() would for an ordinary call, tail call, return, or jump within a function, and
 * returns true. Otherwise it does nothing that move() would not do first. */
static inline __attribute__((always_inline)) bool
move_quickly(const Gate *gate, CallStack *stack, Outcome *from, const Outcome *to, const Run *run)
{
    if (G_UNLIKELY(call_tree_is_full(stack->tree)))
        return false;
    const bool may_push = to->is_plain_callee && stack->flags & FRAME_COUNTED;
    if (from->flow == FLOW_CALL) {
        if (G_UNLIKELY(!may_push || frames_top(stack)->position.sp <= stack->sp))
            return false;
        push_plain(gate, stack, from, to, (FramePosition){stack->sp, stack->last});
        return true;
    }
    if (G_UNLIKELY(stack->sp > stack->highest_sp))
        return false;
    if (from->flow != FLOW_NEXT)
        frames_pop_below(stack, stack->sp);
    const Frame *top = frames_top(stack);
    const bool stays = top->routine == to->scope;
    if (G_UNLIKELY(top->copy || top->flags != stack->flags ||
                   !(stays || (may_push && !frames_can_rejoin(stack, to->scope)))))
        return false;
    if (from->flow == FLOW_JUMP && stack->flags & FRAME_COUNTED)
        call_edges_find(gate->edges, stack->last, run->block, NULL)->count++;
    if (G_UNLIKELY(!stays))
        push_plain(gate, stack, from, to, top->position);
    return true;
}

static inline void note_last(CallStack *stack, const Outcome *outcome, const Run *run)
{
    const uint64_t value = run->values[outcome->sp_index];
    stack->last = run->block;
    const bool has_sp = outcome->moves & MOVES_AFTER;
    stack->sp = has_sp ? value : stack->sp;
    stack->live_sp = has_sp ? stack_pointer_of_level(value) : stack->live_sp;
}

static StackRun walk_stack(const RecordState *state, const CallStack *stack, const Run *run,
                           uint64_t sp)
{
    return stack_effect_of_run(run, state->outcomes.convention, sp,
                               stack_pointer_of_level(frames_top(stack)->position.sp));
}

static void reach(const RecordState *state, CallStack *stack, uint64_t address)
{
    if (address < stack->floor)
        stack_peak_reach(state->graph->peak, stack, address);
}

static G_GNUC_NO_INLINE void follow_varying_sp(const RecordState *state, CallStack *stack,
                                               const Run *run)
{
    const StackRun walked = walk_stack(state, stack, run, stack->live_sp);
    reach(state, stack, MIN(walked.lowest, walked.red_zone));
    stack->live_sp = walked.end;
}

/* Takes the run that begins an interval, once the frames are up to date for it. */
static inline void follow_sp(const RecordState *state, CallStack *stack, const Outcome *outcome,
                             const Run *run)
{
    stack->first_outcome = run->outcome;
    stack->first_sp = stack->live_sp;
    if (G_UNLIKELY(outcome->stack.dip == STACK_EFFECT_VARIES)) {
        follow_varying_sp(state, stack, run);
        return;
    }
    reach(state, stack, stack->live_sp - outcome->stack.dip);
    stack->live_sp += (uint64_t)outcome->stack.delta;
}

/* To look at every run that uses the red zone would slow down many inner loops. So what a basic
 * block's first run uses there is added to the dip of the one that began the interval. */
static G_GNUC_NO_INLINE void learn_red_zone(const Gate *gate, const Run *run, uint64_t sp)
{
    CallStack *stack = gate->stack;
    const uint64_t lowest = walk_stack(gate->state, stack, run, sp).red_zone;
    reach(gate->state, stack, lowest);
    Outcome *both = &all_outcomes(gate)[stack->first_outcome & ~1U];
    if (lowest < stack->first_sp && stack->first_sp - lowest < STACK_EFFECT_VARIES)
        both[false].stack.dip = both[true].stack.dip =
            (uint16_t)MAX(both->stack.dip, stack->first_sp - lowest);
}

/* Lists the moves among the runs from `run` on, up to the first that is irregular or new. That one
 * ends the list, and its entry is returned. The first run must have a predecessor. */
static inline __attribute__((always_inline)) ListedMove *
scan(const Gate *gate, const Run *run, const Run *end, ListedMove *next, bool is_logged)
{
    Outcome *outcomes = all_outcomes(gate);
    uint16_t *intervals = &gate->log->intervals[run - gate->runs];
    uint32_t interval = gate->log->interval;
    uintptr_t scope = (uintptr_t)gate->stack->scope;
    SmallCost sum = {0};
    for (; run < end; run++) {
        Outcome *outcome = &outcomes[run->outcome];
        if (G_UNLIKELY(!outcome->is_regular))
            break;
        const bool moves = (uintptr_t)outcome->scope + (outcome->moves & MOVES_BEFORE) != scope;
        *next = (ListedMove){sum, run};
        next += moves;
        if (is_logged)
            *intervals++ = (uint16_t)(interval += moves);
        /* Scopes are aligned pointers, so either of the MOVES_ bits makes a move. */
        scope = (uintptr_t)outcome->scope + (outcome->moves & MOVES_AFTER);
        small_cost_add(&sum, &outcome->cost);
        outcome->runs++;
    }
    *next = (ListedMove){sum, run};
    return next;
}

/* Takes as many runs as scan() does. Returns the first that it has not taken. */
static inline __attribute__((always_inline)) const Run *take_many(Gate *gate, const Run *first,
                                                                  const Run *end, bool is_logged)
{
    CallStack *stack = gate->stack;
    ListedMove moves[BATCH_MAX_RUNS];
    const ListedMove *last = scan(gate, first, end, moves, is_logged);
    Outcome *outcomes = all_outcomes(gate);
    SmallCost added = {0};
    for (const ListedMove *next = moves;; next++) {
        const Run *run = next->run;
        if (G_LIKELY(stack->flags & FRAME_COUNTED))
            cost_add_small_since(&stack->cost, &next->before, &added);
        added = next->before;
        Outcome *from = &outcomes[run[-1].outcome];
        note_last(stack, from, run - 1);
        if (is_logged)
            gate->log->sps[gate->log->interval] = frames_top(stack)->position.sp;
        if (next == last) {
            stack->scope = from->moves & MOVES_AFTER ? NULL : from->scope;
            return run;
        }
        gate->log->interval += is_logged;
        const Outcome *to = &outcomes[run->outcome];
        if (G_UNLIKELY(!to->is_in_function || !move_quickly(gate, stack, from, to, run)) &&
            !move(gate, run)) {
            take_back(gate, run, last->run);
            return run;
        }
        follow_sp(gate->state, stack, to, run);
    }
}

static G_GNUC_NO_INLINE void add_irregular(const Gate *gate, const Run *run)
{
    const Cost cost = cost_of_block(run->block, run->values);
    cost_add(&gate->stack->cost, &cost);
    dispatch_irregular(gate->state->dispatch, run, &cost);
}

/* Returns false if a limit keeps the run out. */
static bool take_one(Gate *gate, const Run *run)
{
    CallStack *stack = gate->stack;
    FrameLog *log = gate->log;
    const bool is_new = !outcomes_are_prepared(&gate->state->outcomes, run->block);
    Outcome *outcome = outcomes_of(&gate->state->outcomes, run->block) + run_is_taken(run);
    log->intervals[run - gate->runs] = (uint16_t)++log->interval;
    const bool moves = outcome->scope != stack->scope || outcome->moves & MOVES_BEFORE;
    if (moves && !move(gate, run))
        return false;
    stack->scope = outcome->scope;
    log->sps[log->interval] = frames_top(stack)->position.sp;
    if (stack->flags & FRAME_COUNTED) {
        if (G_UNLIKELY(stack->cost.instructions + run->block->length > gate->ceiling))
            return false;
        if (G_UNLIKELY(!outcome->is_regular))
            add_irregular(gate, run);
        else
            cost_add_small(&stack->cost, &outcome->cost);
    }
    outcome->runs++;
    const uint64_t sp = stack->live_sp;
    if (moves)
        follow_sp(gate->state, stack, outcome, run);
    if (is_new && gate->state->options.parts[PART_CALL_DETAILS])
        learn_red_zone(gate, run, sp);
    note_last(stack, outcome, run);
    if (outcome->moves & MOVES_AFTER)
        stack->scope = NULL;
    return true;
}

/* Counts those instructions of a run that come before --max-instructions is reached. */
static void reach_limit(Gate *gate, const Run *run)
{
    RecordState *state = gate->state;
    CallStack *stack = gate->stack;
    const uint64_t length = gate->ceiling - stack->cost.instructions;
    state->limit =
        g_strdup_printf("stopped at --max-instructions %" PRIu64, state->options.max_instructions);
    if (length == 0)
        return;
    uint64_t values[BLOCK_MAX_WORDS] = {0};
    memcpy(values, run->values, block_word_count(run->block) * sizeof *values);
    const Run part =
        run_make(code_slice(state->code, run->block, 0, (uint32_t)length), values, false);
    block_cut_values(run->block, part.block, values);
    Outcome *outcome = outcomes_of(&state->outcomes, part.block);
    outcome->runs++;
    cost_add_small(&stack->cost, &outcome->cost);
    follow_varying_sp(state, stack, &part);
    pass_single(state, gate->thread, &part, (Batch){0});
}

bool gate_runs(RecordState *state, ThreadRecord *thread, const Run *runs, size_t count,
               RunWords words)
{
    CallStack *stack = thread->stack;
    const Cost before = stack->cost;
    const uint64_t limit = state->options.max_instructions;
    const uint64_t ceiling = limit ? before.instructions + limit - state->instructions : UINT64_MAX;
    const bool is_far_from_limit = (ceiling - before.instructions) / BLOCK_MAX_LENGTH >= count;
    id_table_reserve(&state->outcomes.outcomes,
                     2 * sizeof(Outcome) * code_block_count(state->code));
    Stretch stretches[BATCH_MAX_RUNS + 2];
    stretches->interval_before = 0;
    Gate gate = {state, thread,    stack, &state->graph->edges, state->log, runs, ceiling,
                 false, stretches, runs};

    const Run *end = runs + count;
    const Run *run = runs;
    while (run < end && !gate.is_refused && take_one(&gate, run))
        if (++run < end && is_far_from_limit)
            run = stack->log ? take_many(&gate, run, end, true) : take_many(&gate, run, end, false);
    if (run > gate.stretch_start)
        close_stretch(&gate, stack->flags, run);
    /* A run that is kept out still shows where the last one led. */
    if (run < end)
        close_stretch(&gate, stack->flags, run);
    pass_batch(state, stack, runs,
               &(Batch){.run_count = (size_t)(run - runs),
                        .stretches = stretches,
                        (size_t)(gate.last_stretch - stretches),
                        words});
    if (run < end && !gate.is_refused)
        reach_limit(&gate, run);
    cost_add_since(&thread->cost, &stack->cost, &before);
    state->instructions += stack->cost.instructions - before.instructions;
    return !gate.is_refused;
}

void gate_arrive(RecordState *state, const ThreadRecord *thread, uint64_t target)
{
    if (!state->needs.arrivals)
        return;
    Stretch stretch = {.address = target};
    state_fill_context(&stretch.context, state, thread, thread->stack->flags);
    pass_batch(state, thread->stack, NULL, &(Batch){.stretches = &stretch, 1});
}

void gate_pass_changes(RecordState *state, const CallStack *stack)
{
    if (state->log->next != state->log->changes)
        pass_batch(state, stack, NULL, &(Batch){0});
}

/* Counts `count` runs of an outcome for a thread, and returns their cost. */
static Cost add_runs(RecordState *state, ThreadRecord *thread, Outcome *outcome, uint64_t count)
{
    Cost one = {0};
    Cost all = {0};
    cost_add_small(&one, &outcome->cost);
    cost_add_times(&all, &one, count);
    outcome->runs += count;
    cost_add(&thread->cost, &all);
    state->instructions += all.instructions;
    return all;
}

void gate_repeats(RecordState *state, ThreadRecord *thread, const Repeats *repeats)
{
    CallStack *stack = thread->stack;
    const Run *run = repeats->first;
    Outcome *outcome = (Outcome *)state->outcomes.outcomes.items + run->outcome;
    for (size_t n = 0; outcome->moves & MOVES_BEFORE && n < repeats->count; n++)
        follow_sp(state, stack, outcome,
                  &(Run){run->block, run->values + n * repeats->stride, run->outcome});
    if (!(stack->flags & (FRAME_COUNTED | FRAME_WARMS)))
        return;
    pass_single(state, thread, run,
                (Batch){.repeats = repeats->count,
                        repeats->stride,
                        .words = {run->values, repeats->count * repeats->stride - 1}});
    if (!(stack->flags & FRAME_COUNTED))
        return;
    const Cost cost = add_runs(state, thread, outcome, repeats->count);
    cost_add(&stack->cost, &cost);
}

void gate_total(RecordState *state, ThreadRecord *thread, const Event *event)
{
    Outcome *outcomes = outcomes_of(&state->outcomes, event->total.block);
    add_runs(state, thread, &outcomes[false], event->total.count - event->total.taken);
    add_runs(state, thread, &outcomes[true], event->total.taken);
}
