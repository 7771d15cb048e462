/* The recorder follows each thread into and out of its regions, and hands its runs to the gate. */
#include "driver/record/recorder.h"

#include <inttypes.h>
#include <string.h>

#include "driver/record/gate.h"

struct Recorder {
    RecordState state;
    GArray *threads;       /* The ThreadRecord of each thread, by its id. */
    GHashTable *suspended; /* This maps the id of a suspended region to its CallStack. */
    uint64_t allocations, open_regions;
    /* --calls has been reached, and the recorder only waits for the calls under way to end. */
    bool is_stopping;
    bool counts_window; /* A window is open that --skip-calls does not leave out. */
    Cost at_window;     /* The cost of all threads when it opened. */
};

CaptureLevel recorder_capture_level(const RecorderOptions *options)
{
    CaptureLevel level = options->parts[PART_CALL_DETAILS] ? CAPTURE_STACK : CAPTURE_NOTHING;
    for (const Analysis *const *analysis = options->analyses; *analysis; analysis++)
        for (const AnalysisOption *option = (*analysis)->options; option && option->help; option++)
            level = options->parts[option->part] ? MAX(level, option->captures) : level;
    return level;
}

Recorder *recorder_new(const RecorderOptions *options, Code *code)
{
    Recorder *recorder = g_new(Recorder, 1);
    *recorder = (Recorder){
        .state = {.options = *options, .code = code, .builder = builder_new()},
        .threads = g_array_new(FALSE, TRUE, sizeof(ThreadRecord)),
        .suspended = g_hash_table_new(NULL, NULL),
    };
    RecordState *state = &recorder->state;
    ProfileBuilder *builder = state->builder;
    state->options.parts[PART_CORE] = true;
    memcpy(builder_profile(builder)->has, state->options.parts, sizeof options->parts);
    g_rec_mutex_init(&state->lock.mutex);
    g_rec_mutex_lock(&state->lock.mutex);
    state->dispatch = dispatch_new(&state->options, code, builder, &state->lock);
    state->needs = dispatch_needs(state->dispatch);
    state->log = frame_log_new();
    state->graph =
        call_graph_new(builder, &state->lock, decoder_convention(code_decoder(code)), options,
                       state->needs.counters || state->needs.frames ? state->log : NULL);
    state->outcomes = outcomes_make(builder, &state->lock, state->dispatch, &state->options,
                                    decoder_convention(code_decoder(code)));
    return recorder;
}

void recorder_free(Recorder *recorder)
{
    RecordState *state = &recorder->state;
    dispatch_free(state->dispatch);
    symbol_lock_lend(&state->lock);
    g_rec_mutex_clear(&state->lock.mutex);
    call_graph_free(state->graph);
    frame_log_free(state->log);
    builder_free(state->builder);
    outcomes_clear(&state->outcomes);
    g_free(state->limit);
    g_array_unref(recorder->threads);
    g_hash_table_unref(recorder->suspended);
    g_free(recorder);
}

static void close_stack(Recorder *recorder, CallStack *stack)
{
    call_stack_close(recorder->state.graph, stack);
    gate_pass_changes(&recorder->state, stack);
}

static void unwind(Recorder *recorder, CallStack *stack, uint64_t sp)
{
    call_stack_unwind(stack, sp);
    gate_pass_changes(&recorder->state, stack);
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
    if (recorder->open_regions == idle && !recorder->state.limit)
        recorder->state.limit =
            g_strdup_printf("stopped at --calls %" PRIu64, recorder->state.calls);
}

static void leave_region(Recorder *recorder, ThreadRecord *thread)
{
    gate_arrive(&recorder->state, thread, 0);
    call_stack_end_calls(recorder->state.graph, thread->stack);
    close_stack(recorder, g_steal_pointer(&thread->stack));
    recorder->open_regions--;
    if (state_calls_left(&recorder->state) == 0 && !recorder->counts_window)
        stop_after_last_call(recorder);
}

static void take_runs(Recorder *recorder, ThreadRecord *thread, const Event *event)
{
    const size_t count = event->runs.count;
    RecordState *state = &recorder->state;
    for (size_t at = 0; at < count && thread->stack && !state->limit; at += BATCH_MAX_RUNS) {
        if (!gate_runs(state, thread, event->runs.items + at, MIN(count - at, BATCH_MAX_RUNS),
                       event->runs.words))
            leave_region(recorder, thread);
        else if (G_UNLIKELY(recorder->is_stopping))
            stop_after_last_call(recorder);
    }
}

/* Calls that other threads begin while the last of --calls is still running are left out. */
static void enter_region(Recorder *recorder, ThreadRecord *thread, const Event *event)
{
    const bool is_call = event->region.is_call;
    if (is_call && state_calls_left(&recorder->state) == 0) {
        stop_after_last_call(recorder);
        return;
    }
    /* Where the stack's bounds are not known, it is taken to be no larger than this. */
    enum { MOST_ROOM = 1 << 30 };
    const uint64_t sp = event->region.sp;
    const bool is_on_own = sp >= thread->stack_low && sp < thread->stack_high;
    thread->stack = call_stack_open(recorder->state.graph, event,
                                    is_on_own ? sp - thread->stack_low : MOST_ROOM);
    state_add_calls(&recorder->state, thread, is_call && !thread->stack->warms_up);
    thread->gaps++;
    recorder->open_regions++;
}

static void resume_region(Recorder *recorder, ThreadRecord *thread, const Event *event)
{
    void *id = GSIZE_TO_POINTER(event->region.id);
    if (g_hash_table_steal_extended(recorder->suspended, id, NULL, (void **)&thread->stack))
        unwind(recorder, thread->stack, event->region.sp);
}

static void move_region(Recorder *recorder, const ThreadRecord *thread, const Event *event)
{
    CallStack *suspended =
        g_hash_table_lookup(recorder->suspended, GSIZE_TO_POINTER(event->move.region_id));
    CallStack *stack = suspended ? suspended : thread->stack;
    if (!stack)
        return;
    call_stack_shift(recorder->state.graph, stack, event->move.low, event->move.high,
                     event->move.distance);
    gate_pass_changes(&recorder->state, stack);
}

static void return_from_vdso(Recorder *recorder, ThreadRecord *thread, const Event *event)
{
    gate_arrive(&recorder->state, thread, event->vdso.entry);
    unwind(recorder, thread->stack, event->vdso.sp);
}

static void note_stack(ThreadRecord *thread, const Event *event)
{
    thread->stack_low = event->stack.is_seen ? 0 : event->stack.low;
    thread->stack_high = event->stack.is_seen ? 0 : event->stack.high;
}

static Cost cost_of_threads(const Recorder *recorder)
{
    Cost sum = {0};
    for (uint32_t id = 0; id < recorder->threads->len; id++)
        cost_add(&sum, &g_array_index(recorder->threads, ThreadRecord, id).cost);
    return sum;
}

static void open_window(Recorder *recorder, ThreadRecord *thread)
{
    recorder->counts_window = call_graph_begin_window(recorder->state.graph);
    recorder->at_window = cost_of_threads(recorder);
    state_add_calls(&recorder->state, thread, recorder->counts_window);
}

static void close_window(Recorder *recorder)
{
    RecordState *state = &recorder->state;
    const Cost now = cost_of_threads(recorder);
    if (recorder->counts_window && state->options.parts[PART_CALL_DETAILS])
        call_graph_end_window(state->graph, state->calls, &recorder->at_window, &now);
    recorder->counts_window = false;
    if (state_calls_left(state) == 0 && !state->limit)
        state->limit = g_strdup_printf("stopped at --calls %" PRIu64, state->calls);
}

static void follow(Recorder *recorder, ThreadRecord *thread, const Event *event)
{
    if (event->kind == EVENT_THREAD_START)
        thread->started = true;
    else if (event->kind == EVENT_THREAD_STACK)
        note_stack(thread, event);
    else if (event->kind == EVENT_REGION_ENTER)
        enter_region(recorder, thread, event);
    else if (event->kind == EVENT_REGION_RESUME)
        resume_region(recorder, thread, event);
    else if (event->kind == EVENT_REGION_MOVE)
        move_region(recorder, thread, event);
    else if (event->kind == EVENT_WINDOW_OPEN)
        open_window(recorder, thread);
    else if (event->kind == EVENT_WINDOW_CLOSE)
        close_window(recorder);
    else if (event->kind == EVENT_TOTAL)
        gate_total(&recorder->state, thread, event);
    else if (event->kind == EVENT_TOTAL_CALLS)
        state_add_calls(&recorder->state, thread, event->total.count);
    else if (event->kind == EVENT_ALLOCATE)
        recorder->allocations++;
    else if (event->kind == EVENT_REGION_LEAVE && thread->stack)
        leave_region(recorder, thread);
    else if (event->kind == EVENT_REGION_SUSPEND && thread->stack)
        g_hash_table_insert(recorder->suspended, GSIZE_TO_POINTER(event->region.id),
                            g_steal_pointer(&thread->stack));
    else if (event->kind == EVENT_VDSO_CALL && thread->stack)
        return_from_vdso(recorder, thread, event);
}

static void take_other(Recorder *recorder, ThreadRecord *thread, const Event *event)
{
    RecordState *state = &recorder->state;
    follow(recorder, thread, event);
    const CallStack *stack = thread->stack;
    EventContext context;
    state_fill_context(&context, state, thread, stack ? stack->flags : 0);
    /* A heap block is made in the region if the allocator's caller is in it, even if the allocator
     * itself is skipped. */
    if (event->kind == EVENT_ALLOCATE && stack)
        context.in_region = state_is_in_region(thread, call_stack_outside_allocator(stack));
    dispatch_event(state->dispatch, &context, stack ? stack->replayed : NULL, event);
}

static bool deliver(void *data, const Event *event)
{
    Recorder *recorder = data;
    RecordState *state = &recorder->state;
    ThreadRecord *thread = ARRAY_SLOT(recorder->threads, ThreadRecord, event->thread);
    thread->id = event->thread;
    /* Lending the lock costs as much as taking a few runs. */
    enum { RUNS_WORTH_LENDING = 64 };
    if (event->kind == EVENT_RUNS && event->runs.count >= RUNS_WORTH_LENDING)
        symbol_lock_lend(&state->lock);
    if (event->kind == EVENT_RUNS)
        take_runs(recorder, thread, event);
    else if (event->kind != EVENT_REPEATS)
        take_other(recorder, thread, event);
    else if (thread->stack)
        gate_repeats(state, thread, &event->repeats);
    symbol_lock_reclaim(&state->lock);
    return !state->limit;
}

static uint64_t headroom(const void *data)
{
    const Recorder *recorder = data;
    const uint64_t calls = recorder->state.options.max_calls;
    const uint64_t instructions = recorder->state.options.max_instructions;
    return MIN(calls ? calls - recorder->state.calls : UINT32_MAX,
               instructions ? (instructions - recorder->state.instructions) / BLOCK_MAX_LENGTH
                            : UINT32_MAX);
}

EventSink recorder_sink(Recorder *recorder)
{
    const RecorderOptions *options = &recorder->state.options;
    const DispatchNeeds needs = recorder->state.needs;
    return (EventSink){deliver,
                       recorder,
                       headroom,
                       .needs_order = options->parts[PART_CALLS] || options->self ||
                                      options->skips || options->skip_calls || options->max_calls ||
                                      options->max_instructions || needs.order,
                       .needs_callers = needs.frames,
                       .needs_thread_calls = options->parts[PART_SHARING],
                       .takes_repeats = !needs.single_runs && !options->max_instructions};
}

RecorderProgress recorder_progress(const Recorder *recorder)
{
    return (RecorderProgress){.instructions = recorder->state.instructions,
                              .regions = recorder->state.calls,
                              .skipped_calls = call_graph_skipped_calls(recorder->state.graph),
                              .allocations = recorder->allocations};
}

bool recorder_saw(const Recorder *recorder, const void *code)
{
    return g_hash_table_contains(recorder->state.outcomes.seen, code);
}

static void close_suspended(void *id, void *stack, void *recorder)
{
    close_stack(recorder, stack);
}

Profile *recorder_finish(Recorder *recorder)
{
    Profile *profile = builder_profile(recorder->state.builder);
    for (uint32_t id = 0; id < recorder->threads->len; id++) {
        const ThreadRecord *thread = &g_array_index(recorder->threads, ThreadRecord, id);
        if (thread->stack) {
            gate_arrive(&recorder->state, thread, 0);
            if (!call_stack_is_in_call(thread->stack))
                call_stack_end_calls(recorder->state.graph, thread->stack);
            close_stack(recorder, thread->stack);
        }
        const bool entered = thread->calls > 0 || thread->cost.instructions > 0;
        if (entered)
            g_array_append_vals(profile->threads, &(ProfileThread){id, thread->calls, thread->cost},
                                1);
        profile->uncounted_threads += thread->started && !entered;
    }
    g_hash_table_foreach(recorder->suspended, close_suspended, recorder);

    dispatch_drain(recorder->state.dispatch);
    outcomes_finish(&recorder->state.outcomes);
    const EventContext context = {.clock = recorder->state.instructions};
    dispatch_finish(recorder->state.dispatch, &context);

    if (profile->has[PART_CALLS])
        call_graph_write(recorder->state.graph);
    profile->calls = recorder->state.calls;
    builder_merge_jumps(recorder->state.builder);
    dispatch_finish_last(recorder->state.dispatch);
    profile->complete = !recorder->state.limit;
    profile->incomplete_reason = profile_string(profile, recorder->state.limit);
    return builder_finish(recorder->state.builder);
}

const char *recorder_fault(const Recorder *recorder)
{
    return dispatch_fault(recorder->state.dispatch);
}
