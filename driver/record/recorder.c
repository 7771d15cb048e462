/* The recorder follows each thread's region and call stack, and stops at the limits. gate_runs() is
 * its hot loop, which decides for each run whether it counts. */
#include "driver/record/recorder.h"

#include <inttypes.h>
#include <string.h>

#include "driver/record/cost.h"
#include "driver/record/dispatch.h"

/* Each basic block has two outcomes: its last instruction is a branch that is taken, or it is
 * not. */
typedef struct {
    SmallCost cost; /* The cost of one run, if the basic block is regular. */
    /* The basic block's scope, if a run only adds `cost` and cannot change the call stack.
     * Otherwise this is NULL. */
    const void *stays_in;
    uint64_t runs;
} Outcome;

typedef struct {
    Outcome outcomes[2];
    const BasicBlock *block;
    Routine *routine; /* This is NULL until the basic block is prepared. */
    const void *scope;
} BlockFacts;

typedef struct {
    bool started;
    uint32_t id;
    uint64_t calls;
    Cost cost;
    CallStack *stack; /* The stack of the region that the thread is in, or NULL. */
} ThreadRecord;

struct Recorder {
    RecorderOptions options;
    Code *code;
    ProfileBuilder *builder;
    Dispatch *dispatch;
    /* Runs are passed on before each change of frames, because an analysis reads the call stack or
     * adds to its counters. */
    bool is_eager;
    bool wants_arrivals;
    CallGraph *graph;
    GArray *facts;         /* The BlockFacts of each basic block, by its id. */
    GArray *threads;       /* The ThreadRecord of each thread, by its id. */
    GHashTable *suspended; /* This maps the id of a suspended region to its CallStack. */
    GHashTable *seen;      /* The set of the Functions and InlinedCopies that have run. */
    GHashTable *doubted;   /* The names of the functions that have a note for MARK_DOUBTS. */
    GHashTable *inferred;  /* The names of the functions that have a note for MARK_INFERS. */
    RecorderProgress progress;
    uint64_t calls, open_regions;
    /* --calls has been reached, and the recorder only waits for the calls under way to end. */
    bool is_stopping;
    char *limit; /* A description of the limit that was reached, or NULL. */
};

static bool records_counters(const RecorderOptions *options)
{
    for (PartId id = PART_CORE + 1; id < PART_COUNT; id++)
        if (options->parts[id] && profile_part(id)->counters.field_count > 0)
            return true;
    return false;
}

Recorder *recorder_new(const RecorderOptions *options, Code *code)
{
    const bool has_counters = records_counters(options);
    Recorder *recorder = g_new(Recorder, 1);
    *recorder = (Recorder){
        .options = *options,
        .code = code,
        .builder = builder_new(),

        .facts = g_array_new(FALSE, TRUE, sizeof(BlockFacts)),
        .threads = g_array_new(FALSE, TRUE, sizeof(ThreadRecord)),
        .suspended = g_hash_table_new(NULL, NULL),
        .doubted = g_hash_table_new(NULL, NULL),
        .inferred = g_hash_table_new(NULL, NULL),
        .seen = g_hash_table_new(NULL, NULL),
    };
    recorder->graph = call_graph_new(recorder->builder, decoder_convention(code_decoder(code)),
                                     options->self, has_counters);
    recorder->options.parts[PART_CORE] = true;
    memcpy(builder_profile(recorder->builder)->has, recorder->options.parts, sizeof options->parts);
    recorder->dispatch = dispatch_new(&recorder->options, code, recorder->builder);
    const DispatchNeeds needs = dispatch_needs(recorder->dispatch);
    recorder->is_eager =
        needs.frames || options->on_trace || (has_counters && options->parts[PART_CALLS]);
    recorder->wants_arrivals = needs.arrivals;
    return recorder;
}

void recorder_free(Recorder *recorder)
{
    dispatch_free(recorder->dispatch);
    call_graph_free(recorder->graph);
    builder_free(recorder->builder);
    g_array_unref(recorder->facts);
    g_array_unref(recorder->threads);
    g_hash_table_unref(recorder->suspended);
    g_hash_table_unref(recorder->seen);
    g_hash_table_unref(recorder->doubted);
    g_hash_table_unref(recorder->inferred);
    g_free(recorder->limit);
    g_free(recorder);
}

static char *describe_doubt(const CallMark *mark, const Site *site, const Routine *host)
{
    const char *name = mark->copy->inlined->source.function;
    if (mark->kind == MARK_INFERS)
        return g_strdup_printf(
            "the number of calls of '%s' is inferred, because the optimised code "
            "of '%s' does not show where each begins; mark '%s' noinline to be "
            "sure",
            name, host->start.function, name);
    return g_strdup_printf("the debug information does not say whether the %s at %#" PRIx64
                           " belongs to '%s', so it is taken for part of '%s'; mark '%s' noinline "
                           "to be sure",
                           site->instruction.opcode, mark->address, name, host->start.function,
                           name);
}

/* A function gets one note of each kind, for the first of its doubtful instructions that runs. */
static void note_doubts(Recorder *recorder, const BasicBlock *block, const Routine *host)
{
    const Site *site = block->sites[0];
    const uint64_t address = site->address - site->module->bias;
    Profile *profile = builder_profile(recorder->builder);
    for (const CallMark *mark = block->marks; mark && mark->address == address; mark++) {
        GHashTable *noted = mark->kind == MARK_DOUBTS   ? recorder->doubted
                            : mark->kind == MARK_INFERS ? recorder->inferred
                                                        : NULL;
        if (!noted || !g_hash_table_add(noted, (void *)mark->copy->inlined->source.function))
            continue;
        g_autofree char *note = describe_doubt(mark, site, host);
        g_ptr_array_add(profile->notes, (void *)profile_string(profile, note));
    }
}

static G_GNUC_NO_INLINE BlockFacts *prepare(Recorder *recorder, const BasicBlock *block)
{
    BlockFacts *facts = ARRAY_SLOT(recorder->facts, BlockFacts, block->id);
    facts->routine = builder_routine(recorder->builder, block->sites[0]);
    facts->scope = call_stack_scope(block, facts->routine);
    facts->block = block;
    for (int taken = 0; !block->irregular && taken < 2; taken++)
        facts->outcomes[taken] =
            (Outcome){small_cost_of_block(block, taken), block->has_sp ? NULL : facts->scope};
    g_hash_table_add(recorder->seen, (void *)block->sites[0]->function);
    for (const MarkedCopy *copy = block->sites[0]->copy; copy; copy = copy->outer)
        g_hash_table_add(recorder->seen, (void *)copy->inlined);
    if (block->marks)
        note_doubts(recorder, block, facts->routine);
    dispatch_prepare(recorder->dispatch, block);
    return facts;
}

static inline BlockFacts *facts_of(Recorder *recorder, const BasicBlock *block)
{
    BlockFacts *all = (BlockFacts *)(void *)recorder->facts->data;
    if (G_LIKELY(block->id < recorder->facts->len && all[block->id].routine))
        return &all[block->id];
    return prepare(recorder, block);
}

static EventContext context_for(const Recorder *recorder, const ThreadRecord *thread,
                                uint32_t flags)
{
    return (EventContext){
        .in_region = thread->stack && !(flags & (FRAME_SKIPPED | FRAME_OUTSIDE)),
        .counted = flags & FRAME_COUNTED,
        .in_allocator = flags & FRAME_IN_ALLOCATOR,
        .clock = recorder->progress.instructions,
        .thread = thread->id,
        .calls = thread->calls,
        .stack = thread->stack,
        .counters = thread->stack ? &thread->stack->counters : NULL,
    };
}

static void pass_runs(Recorder *recorder, const ThreadRecord *thread, uint32_t flags,
                      const Run *first, const Run *end)
{
    if (first == end)
        return;
    const EventContext context = context_for(recorder, thread, flags);
    dispatch_runs(recorder->dispatch, &context, first, (size_t)(end - first));
}

/* Tells the analyses the target of the last return or indirect jump or call, if one is pending. */
static void pass_arrival(Recorder *recorder, const ThreadRecord *thread, uint64_t target)
{
    const BasicBlock *from = g_steal_pointer(&thread->stack->leaving);
    if (!from)
        return;
    const EventContext context = context_for(recorder, thread, thread->stack->flags);
    dispatch_arrive(recorder->dispatch, &context, from, target);
}

static G_GNUC_NO_INLINE void add_irregular(const Recorder *recorder, Cost *sum, const Run *run)
{
    const Cost cost = cost_of_block(run->block, run->values);
    cost_add(sum, &cost);
    dispatch_irregular(recorder->dispatch, run, &cost);
}

static inline void add_run(const Recorder *recorder, Cost *sum, BlockFacts *facts, const Run *run)
{
    Outcome *outcome = &facts->outcomes[run->taken];
    outcome->runs++;
    if (G_UNLIKELY(run->block->irregular))
        add_irregular(recorder, sum, run);
    else
        cost_add_small(sum, &outcome->cost);
}

/* Counts the first `length` instructions of the run that would pass the limit. */
static void reach_limit(Recorder *recorder, const ThreadRecord *thread, const Run *run,
                        uint64_t length)
{
    CallStack *stack = thread->stack;
    recorder->limit = g_strdup_printf("stopped at --max-instructions %" PRIu64,
                                      recorder->options.max_instructions);
    if (length == 0)
        return;
    const Run part = {code_slice(recorder->code, run->block, 0, (uint32_t)length), run->values};
    add_run(recorder, &stack->cost, facts_of(recorder, part.block), &part);
    pass_runs(recorder, thread, stack->flags, &part, &part + 1);
}

static uint64_t calls_left(const Recorder *recorder)
{
    return recorder->options.max_calls ? recorder->options.max_calls - recorder->calls : UINT64_MAX;
}

static void add_calls(Recorder *recorder, ThreadRecord *thread, uint64_t count)
{
    thread->calls += count;
    recorder->calls += count;
    recorder->progress.regions += count;
    call_graph_limit_calls(recorder->graph, calls_left(recorder));
}

/* Ends the recording if no call of a chosen function is under way. It does not wait for regions in
 * which only a host is running, since a host may never return. */
static G_GNUC_NO_INLINE void stop_after_last_call(Recorder *recorder)
{
    uint64_t idle = 0;
    for (uint32_t id = 0; id < recorder->threads->len; id++) {
        const CallStack *stack = g_array_index(recorder->threads, ThreadRecord, id).stack;
        idle += stack && !call_stack_is_in_call(stack);
    }
    recorder->is_stopping = true;
    if (recorder->open_regions == idle && !recorder->limit)
        recorder->limit = g_strdup_printf("stopped at --calls %" PRIu64, recorder->calls);
}

static void leave_region(Recorder *recorder, ThreadRecord *thread)
{
    pass_arrival(recorder, thread, 0);
    call_stack_close(recorder->graph, g_steal_pointer(&thread->stack));
    recorder->open_regions--;
    if (calls_left(recorder) == 0)
        stop_after_last_call(recorder);
}

/* Most runs change nothing but the cost. Adds those, and returns the first run that does more. */
static inline const Run *add_plain_runs(const Recorder *recorder, CallStack *stack,
                                        const Run *first, const Run *end)
{
    BlockFacts *all = (BlockFacts *)(void *)recorder->facts->data;
    const void *scope = stack->scope;
    SmallCost sum = {0};
    const Run *run = first;
    for (; run < end; run++) {
        Outcome *outcome = &all[run->block->id].outcomes[run->taken];
        if (outcome->stays_in != scope)
            break;
        small_cost_add(&sum, &outcome->cost);
        outcome->runs++;
    }
    if (run > first) {
        cost_add_small(&stack->cost, &sum);
        stack->last = run[-1].block;
    }
    return run;
}

static void gate_runs(Recorder *recorder, ThreadRecord *thread, const Run *runs, size_t count)
{
    CallStack *stack = thread->stack;
    const Cost before = stack->cost;
    const uint64_t limit = recorder->options.max_instructions;
    const uint64_t ceiling =
        limit ? before.instructions + limit - recorder->progress.instructions : UINT64_MAX;
    const Run *waiting = runs;
    const Run *run = runs;
    const bool is_far_from_limits =
        count <= SMALL_COST_MAX_RUNS && (ceiling - before.instructions) / BLOCK_MAX_LENGTH >= count;
    (void)ARRAY_SLOT(recorder->facts, BlockFacts, code_block_count(recorder->code));
    bool is_refused = false;
    for (; run < runs + count; run++) {
        if (stack->scope && stack->flags & FRAME_COUNTED && is_far_from_limits &&
            (run = add_plain_runs(recorder, stack, run, runs + count)) == runs + count)
            break;
        const BasicBlock *block = run->block;
        BlockFacts *facts = facts_of(recorder, block);
        if (facts->scope != stack->scope) {
            const uint32_t flags = stack->flags;
            if (G_UNLIKELY(recorder->is_eager)) {
                pass_runs(recorder, thread, flags, waiting, run);
                waiting = run;
            }
            if (stack->leaving)
                pass_arrival(recorder, thread, block->sites[0]->address);
            const uint32_t calls = call_stack_move(recorder->graph, stack, block, facts->routine);
            stack->scope = facts->scope;
            if (stack->flags != flags || calls > 0) {
                pass_runs(recorder, thread, flags, waiting, run);
                waiting = run;
            }
            if (G_UNLIKELY(calls > 0)) {
                /* An inlined call has no return, so the end of the last call that --calls allows
                 * only shows when another begins. */
                is_refused = calls_left(recorder) == 0;
                if (is_refused)
                    break;
                add_calls(recorder, thread, MIN(calls, calls_left(recorder)));
            }
        }
        if (stack->flags & FRAME_COUNTED) {
            if (G_UNLIKELY(stack->cost.instructions + block->length > ceiling))
                break;
            add_run(recorder, &stack->cost, facts, run);
        }
        stack->last = block;
        if (block->has_sp) {
            stack->sp = run->values[block->value_count - 1];
            stack->scope = NULL;
            if (recorder->wants_arrivals && stack->flags & FRAME_COUNTED &&
                block->has_unknown_target)
                stack->leaving = block;
        }
    }
    pass_runs(recorder, thread, stack->flags, waiting, run);
    if (run < runs + count && !is_refused)
        reach_limit(recorder, thread, run, ceiling - stack->cost.instructions);
    cost_add_since(&thread->cost, &stack->cost, &before);
    recorder->progress.instructions += stack->cost.instructions - before.instructions;
    if (is_refused)
        leave_region(recorder, thread);
    else if (G_UNLIKELY(recorder->is_stopping))
        stop_after_last_call(recorder);
}

static void add_total(Recorder *recorder, ThreadRecord *thread, const Event *event)
{
    const BasicBlock *block = event->total.block;
    Cost cost = {0};
    Outcome *outcomes = facts_of(recorder, block)->outcomes;
    outcomes[false].runs += event->total.count - event->total.taken;
    outcomes[true].runs += event->total.taken;
    cost_add_small(&cost, &outcomes[false].cost);
    cost_add_times(&thread->cost, &cost, event->total.count);
    thread->cost.branches_taken += event->total.taken;
    recorder->progress.instructions += event->total.count * block->length;
}

/* Calls that other threads begin while the last of --calls is still running are left out. */
static void enter_region(Recorder *recorder, ThreadRecord *thread, const Event *event)
{
    const bool is_call = event->region.is_call;
    if (is_call && calls_left(recorder) == 0) {
        stop_after_last_call(recorder);
        return;
    }
    thread->stack = call_stack_open(recorder->graph, event);
    add_calls(recorder, thread, is_call);
    recorder->open_regions++;
}

static void resume_region(Recorder *recorder, ThreadRecord *thread, const Event *event)
{
    void *id = GSIZE_TO_POINTER(event->region.id);
    if (g_hash_table_steal_extended(recorder->suspended, id, NULL, (void **)&thread->stack))
        call_stack_unwind(thread->stack, event->region.sp);
}

static void move_region(const Recorder *recorder, const ThreadRecord *thread, const Event *event)
{
    CallStack *suspended =
        g_hash_table_lookup(recorder->suspended, GSIZE_TO_POINTER(event->move.region_id));
    if (suspended || thread->stack)
        call_stack_shift(suspended ? suspended : thread->stack, event->move.low, event->move.high,
                         event->move.distance);
}

static void return_from_vdso(Recorder *recorder, ThreadRecord *thread, const Event *event)
{
    pass_arrival(recorder, thread, event->vdso.entry);
    call_stack_unwind(thread->stack, event->vdso.sp);
}

static void follow(Recorder *recorder, ThreadRecord *thread, const Event *event)
{
    if (event->kind == EVENT_THREAD_START)
        thread->started = true;
    else if (event->kind == EVENT_REGION_ENTER)
        enter_region(recorder, thread, event);
    else if (event->kind == EVENT_REGION_RESUME)
        resume_region(recorder, thread, event);
    else if (event->kind == EVENT_REGION_MOVE)
        move_region(recorder, thread, event);
    else if (event->kind == EVENT_TOTAL)
        add_total(recorder, thread, event);
    else if (event->kind == EVENT_TOTAL_CALLS)
        add_calls(recorder, thread, event->total.count);
    else if (event->kind == EVENT_ALLOCATE)
        recorder->progress.allocations++;
    else if (event->kind == EVENT_REGION_LEAVE && thread->stack)
        leave_region(recorder, thread);
    else if (event->kind == EVENT_REGION_SUSPEND && thread->stack)
        g_hash_table_insert(recorder->suspended, GSIZE_TO_POINTER(event->region.id),
                            g_steal_pointer(&thread->stack));
    else if (event->kind == EVENT_VDSO_CALL && thread->stack)
        return_from_vdso(recorder, thread, event);
}

static bool deliver(void *data, const Event *event)
{
    Recorder *recorder = data;
    ThreadRecord *thread = ARRAY_SLOT(recorder->threads, ThreadRecord, event->thread);
    thread->id = event->thread;
    if (event->kind == EVENT_RUNS) {
        if (thread->stack)
            gate_runs(recorder, thread, event->runs.items, event->runs.count);
        return !recorder->limit;
    }
    follow(recorder, thread, event);
    EventContext context = context_for(recorder, thread, thread->stack ? thread->stack->flags : 0);
    /* A heap block is made in the region if the allocator's caller is in it, even if the allocator
     * itself is skipped. */
    if (event->kind == EVENT_ALLOCATE && thread->stack)
        context.in_region =
            context_for(recorder, thread, call_stack_outside_allocator(thread->stack)).in_region;
    dispatch_event(recorder->dispatch, &context, event);
    return !recorder->limit;
}

static uint64_t headroom(const void *data)
{
    const Recorder *recorder = data;
    const uint64_t calls = recorder->options.max_calls;
    const uint64_t instructions = recorder->options.max_instructions;
    return MIN(calls ? calls - recorder->calls : UINT32_MAX,
               instructions ? (instructions - recorder->progress.instructions) / BLOCK_MAX_LENGTH
                            : UINT32_MAX);
}

EventSink recorder_sink(Recorder *recorder)
{
    const RecorderOptions *options = &recorder->options;
    const DispatchNeeds needs = dispatch_needs(recorder->dispatch);
    return (EventSink){deliver, recorder, headroom,
                       .needs_order = options->parts[PART_CALLS] || options->self ||
                                      options->skips || options->max_calls ||
                                      options->max_instructions || needs.order,
                       .needs_callers = needs.frames};
}

RecorderProgress recorder_progress(const Recorder *recorder)
{
    return recorder->progress;
}

bool recorder_saw(const Recorder *recorder, const void *code)
{
    return g_hash_table_contains(recorder->seen, code);
}

static void close_suspended(void *id, void *stack, void *graph)
{
    call_stack_close(graph, stack);
}

static void pass_totals(const Recorder *recorder)
{
    for (uint32_t id = 0; id < recorder->facts->len; id++) {
        const BlockFacts *facts = &g_array_index(recorder->facts, BlockFacts, id);
        const uint64_t taken = facts->outcomes[true].runs;
        const uint64_t runs = facts->outcomes[false].runs + taken;
        if (runs > 0)
            dispatch_total(recorder->dispatch, facts->block, runs, taken);
    }
}

Profile *recorder_finish(Recorder *recorder)
{
    Profile *profile = builder_profile(recorder->builder);
    for (uint32_t id = 0; id < recorder->threads->len; id++) {
        const ThreadRecord *thread = &g_array_index(recorder->threads, ThreadRecord, id);
        if (thread->stack) {
            pass_arrival(recorder, thread, 0);
            call_stack_close(recorder->graph, thread->stack);
        }
        const bool entered = thread->calls > 0 || thread->cost.instructions > 0;
        if (entered)
            g_array_append_vals(profile->threads, &(ProfileThread){id, thread->calls, thread->cost},
                                1);
        profile->uncounted_threads += thread->started && !entered;
    }
    g_hash_table_foreach(recorder->suspended, close_suspended, recorder->graph);

    pass_totals(recorder);
    const EventContext context = context_for(recorder, &(ThreadRecord){0}, 0);
    dispatch_finish(recorder->dispatch, &context);

    if (profile->has[PART_CALLS])
        call_graph_write(recorder->graph);
    profile->calls = recorder->calls;
    profile->complete = !recorder->limit;
    profile->incomplete_reason = profile_string(profile, recorder->limit);
    return builder_finish(recorder->builder);
}

const char *recorder_fault(const Recorder *recorder)
{
    return dispatch_fault(recorder->dispatch);
}
