/* In a real program, a branch on what kind of run comes next is mispredicted too often. So scan()
 * first adds up the costs of many runs with no such branch, and lists the moves: the runs before
 * which the frames may change. Only those are then looked at one by one.
 *
 * take_one() is the general case. It takes the first run of each batch, and so all that stepping
 * delivers, which makes it the reference for the rest. */
#include "driver/record/gate.h"

#include <inttypes.h>

typedef struct {
    SmallCost before; /* The cost of the runs that were scanned before this one. */
    const Run *run;
} ListedMove;

typedef struct {
    Recording *recording;
    ThreadRecord *thread;
    CallStack *stack;
    FrameLog *log;
    const Run *waiting; /* The first run that the analyses have not had. */
    uint64_t ceiling;   /* The stack's count of instructions must not pass this. */
    bool is_refused;
} Batch;

G_STATIC_ASSERT((int)BATCH_MAX_RUNS <= SMALL_COST_MAX_RUNS);

static inline Outcome *all_outcomes(const Batch *batch)
{
    return batch->recording->outcomes.outcomes.items;
}

static void take_back(const Batch *batch, const Run *first, const Run *end)
{
    for (const Run *run = first; run < end; run++)
        all_outcomes(batch)[run->outcome].runs--;
}

/* Passes on the waiting runs, which all had the same FRAME_ flags. */
static void pass_runs(Batch *batch, uint32_t flags, const Run *end)
{
    const Run *first = batch->waiting;
    if (first == end)
        return;
    batch->waiting = end;
    const Recording *recording = batch->recording;
    const EventContext context = recording_context(recording, batch->thread, flags);
    dispatch_runs(recording->dispatch, &context, first, (size_t)(end - first));
    if (!context.counted)
        take_back(batch, first, end);
    else if (recording->wants_arrivals && end[-1].block->has_unknown_target)
        batch->stack->leaving = end[-1].block;
}

static void pass_arrival(const Batch *batch, const Run *run, uint32_t interval)
{
    if (batch->stack->leaving)
        recording_arrive(batch->recording, batch->thread, run->block->sites[0]->address,
                         &batch->log->counters[interval]);
}

/* Brings the frames up to date for a run. Returns false if --calls refuses it. */
static G_GNUC_NO_INLINE bool move(Batch *batch, const Run *run)
{
    Recording *recording = batch->recording;
    CallStack *stack = batch->stack;
    const uint32_t flags = stack->flags;
    const uint32_t calls = call_stack_move(recording->graph, stack, run->block,
                                           outcomes_routine(&recording->outcomes, run));
    if (stack->flags == flags && calls == 0)
        return true;
    pass_runs(batch, flags, run);
    pass_arrival(batch, run, batch->log->interval - 1);
    if (calls == 0)
        return true;
    /* An inlined call has no return, so the end of the last call that --calls allows only shows
     * when another begins. */
    const uint64_t left = recording_calls_left(recording);
    recording_add_calls(recording, batch->thread, MIN(calls, left));
    batch->is_refused = left == 0;
    return left > 0;
}

/* Does what move() would for an ordinary call, return or jump within a function, and returns true.
 * Otherwise it does nothing that move() would not do first. */
static inline bool move_quickly(const Batch *batch, CallStack *stack, Outcome *from,
                                const Outcome *to, const Run *run)
{
    Routine *routine = (Routine *)to->scope;
    if (from->flow == FLOW_CALL) {
        if (G_UNLIKELY(!to->is_plain_callee || frames_top(stack)->position.sp <= stack->sp ||
                       !(stack->flags & FRAME_COUNTED)))
            return false;
        CallEdge *edge = from->edge;
        if (G_UNLIKELY(!edge || edge->routine != routine))
            edge = from->edge = call_edges_find(call_graph_edges(batch->recording->graph),
                                                stack->last, NULL, routine);
        edge->count++;
        edge->calls++;
        frames_push(stack, (FramePosition){stack->sp, stack->last}, routine, edge, stack->flags)
            ->is_stub = to->is_stub;
        return true;
    }
    if (G_UNLIKELY(from->flow == FLOW_NEXT))
        return false;
    frames_pop_below(stack, stack->sp);
    const Frame *top = frames_top(stack);
    if (G_UNLIKELY(top->routine != routine || top->copy || top->flags != stack->flags))
        return false;
    if (from->flow == FLOW_JUMP && stack->flags & FRAME_COUNTED)
        call_edges_find(call_graph_edges(batch->recording->graph), stack->last, run->block, NULL)
            ->count++;
    return true;
}

static inline void note_last(CallStack *stack, const Outcome *outcome, const Run *run)
{
    const uint64_t value = run->values[outcome->sp_index];
    stack->last = run->block;
    stack->sp = outcome->has_sp ? value : stack->sp;
}

/* Lists the moves among the runs from `run` on, up to the first that is irregular or new. That one
 * ends the list, and its entry is returned. The first run must have a predecessor. */
static inline __attribute__((always_inline)) ListedMove *
scan(const Batch *batch, const Run *run, const Run *end, ListedMove *next, bool is_logged)
{
    Outcome *outcomes = all_outcomes(batch);
    uint16_t *intervals = &batch->log->intervals[run - batch->log->runs];
    uint32_t interval = batch->log->interval;
    uintptr_t scope = (uintptr_t)batch->stack->scope;
    SmallCost sum = {0};
    for (; run < end; run++) {
        Outcome *outcome = &outcomes[run->outcome];
        if (G_UNLIKELY(!outcome->is_regular))
            break;
        const bool moves = (uintptr_t)outcome->scope != scope;
        *next = (ListedMove){sum, run};
        next += moves;
        if (is_logged)
            *intervals++ = (uint16_t)(interval += moves);
        /* No scope is odd, so whatever follows a new stack pointer is a move. */
        scope = (uintptr_t)outcome->scope + outcome->has_sp;
        small_cost_add(&sum, &outcome->cost);
        outcome->runs++;
    }
    *next = (ListedMove){sum, run};
    return next;
}

/* Takes as many runs as scan() does. Returns the first that it has not taken. */
static const Run *take_many(Batch *batch, const Run *first, const Run *end)
{
    CallStack *stack = batch->stack;
    ListedMove moves[BATCH_MAX_RUNS];
    const ListedMove *last =
        stack->log ? scan(batch, first, end, moves, true) : scan(batch, first, end, moves, false);
    Outcome *outcomes = all_outcomes(batch);
    SmallCost added = {0};
    for (const ListedMove *next = moves;; next++) {
        const Run *run = next->run;
        if (G_LIKELY(stack->flags & FRAME_COUNTED))
            cost_add_small_since(&stack->cost, &next->before, &added);
        added = next->before;
        Outcome *from = &outcomes[run[-1].outcome];
        note_last(stack, from, run - 1);
        batch->log->sps[batch->log->interval] = frames_top(stack)->position.sp;
        if (next == last) {
            stack->scope = from->has_sp ? NULL : from->scope;
            return run;
        }
        batch->log->interval++;
        const Outcome *to = &outcomes[run->outcome];
        if (G_LIKELY(to->is_in_function && move_quickly(batch, stack, from, to, run)))
            continue;
        if (!move(batch, run)) {
            take_back(batch, run, last->run);
            return run;
        }
    }
}

static G_GNUC_NO_INLINE void add_irregular(const Batch *batch, const Run *run)
{
    const Cost cost = cost_of_block(run->block, run->values);
    cost_add(&batch->stack->cost, &cost);
    dispatch_irregular(batch->recording->dispatch, run, &cost);
}

/* Returns false if a limit keeps the run out. */
static bool take_one(Batch *batch, const Run *run)
{
    CallStack *stack = batch->stack;
    FrameLog *log = batch->log;
    Outcome *outcome = outcomes_of(&batch->recording->outcomes, run->block) + run_is_taken(run);
    log->intervals[run - log->runs] = (uint16_t)++log->interval;
    if (outcome->scope != stack->scope && !move(batch, run))
        return false;
    stack->scope = outcome->scope;
    log->sps[log->interval] = frames_top(stack)->position.sp;
    if (stack->flags & FRAME_COUNTED) {
        if (G_UNLIKELY(stack->cost.instructions + run->block->length > batch->ceiling))
            return false;
        if (G_UNLIKELY(!outcome->is_regular))
            add_irregular(batch, run);
        else
            cost_add_small(&stack->cost, &outcome->cost);
    }
    outcome->runs++;
    note_last(stack, outcome, run);
    if (outcome->has_sp)
        stack->scope = NULL;
    return true;
}

/* Counts those instructions of a run that come before --max-instructions is reached. */
static void reach_limit(Batch *batch, const Run *run)
{
    Recording *recording = batch->recording;
    CallStack *stack = batch->stack;
    const uint64_t length = batch->ceiling - stack->cost.instructions;
    recording->limit = g_strdup_printf("stopped at --max-instructions %" PRIu64,
                                       recording->options.max_instructions);
    pass_arrival(batch, run, batch->log->interval - 1);
    if (length == 0)
        return;
    const Run part =
        run_make(code_slice(recording->code, run->block, 0, (uint32_t)length), run->values, false);
    Outcome *outcome = outcomes_of(&recording->outcomes, part.block);
    outcome->runs++;
    cost_add_small(&stack->cost, &outcome->cost);
    batch->log->runs = batch->waiting = &part;
    batch->log->intervals[0] = (uint16_t)batch->log->interval;
    pass_runs(batch, stack->flags, &part + 1);
    batch->log->runs = batch->waiting = NULL;
}

bool gate_runs(Recording *recording, ThreadRecord *thread, const Run *runs, size_t count)
{
    CallStack *stack = thread->stack;
    const Cost before = stack->cost;
    const uint64_t limit = recording->options.max_instructions;
    Batch batch = {
        recording, thread,
        stack,     recording->log,
        runs,      limit ? before.instructions + limit - recording->instructions : UINT64_MAX};
    const bool is_far_from_limit =
        (batch.ceiling - before.instructions) / BLOCK_MAX_LENGTH >= count;
    id_table_reserve(&recording->outcomes.outcomes,
                     2 * sizeof(Outcome) * code_block_count(recording->code));
    batch.log->runs = runs;
    pass_arrival(&batch, runs, 0);

    const Run *end = runs + count;
    const Run *run = runs;
    while (run < end && !batch.is_refused && take_one(&batch, run))
        if (++run < end && is_far_from_limit)
            run = take_many(&batch, run, end);
    pass_runs(&batch, stack->flags, run);
    if (run < end && !batch.is_refused)
        reach_limit(&batch, run);
    frame_log_settle(batch.log, &stack->replayed);
    cost_add_since(&thread->cost, &stack->cost, &before);
    recording->instructions += stack->cost.instructions - before.instructions;
    return !batch.is_refused;
}

/* Counts `count` runs of an outcome for a thread, and returns their cost. */
static Cost add_runs(Recording *recording, ThreadRecord *thread, Outcome *outcome, uint64_t count)
{
    Cost one = {0};
    Cost all = {0};
    cost_add_small(&one, &outcome->cost);
    cost_add_times(&all, &one, count);
    outcome->runs += count;
    cost_add(&thread->cost, &all);
    recording->instructions += all.instructions;
    return all;
}

void gate_repeats(Recording *recording, ThreadRecord *thread, const Repeats *repeats)
{
    CallStack *stack = thread->stack;
    if (!(stack->flags & FRAME_COUNTED))
        return;
    FrameLog *log = recording->log;
    log->runs = &repeats->first;
    log->intervals[0] = 0;
    log->sps[0] = frames_top(stack)->position.sp;
    const EventContext context = recording_context(recording, thread, stack->flags);
    dispatch_repeats(recording->dispatch, &context, repeats);
    frame_log_settle(log, &stack->replayed);
    Outcome *outcome = (Outcome *)recording->outcomes.outcomes.items + repeats->first.outcome;
    const Cost cost = add_runs(recording, thread, outcome, repeats->count);
    cost_add(&stack->cost, &cost);
}

void gate_total(Recording *recording, ThreadRecord *thread, const Event *event)
{
    Outcome *outcomes = outcomes_of(&recording->outcomes, event->total.block);
    add_runs(recording, thread, &outcomes[false], event->total.count - event->total.taken);
    add_runs(recording, thread, &outcomes[true], event->total.taken);
}
