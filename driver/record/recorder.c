/* The recorder follows each thread into and out of its regions, and hands its runs to the gate. */
#include "driver/record/recorder.h"

#include <inttypes.h>
#include <string.h>

#include "driver/record/gate.h"

struct Recorder {
    Recording recording;
    GArray *threads;       /* The ThreadRecord of each thread, by its id. */
    GHashTable *suspended; /* This maps the id of a suspended region to its CallStack. */
    uint64_t allocations, open_regions;
    /* --calls has been reached, and the recorder only waits for the calls under way to end. */
    bool is_stopping;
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
    Recorder *recorder = g_new(Recorder, 1);
    *recorder = (Recorder){
        .recording = {.options = *options, .code = code, .builder = builder_new()},
        .threads = g_array_new(FALSE, TRUE, sizeof(ThreadRecord)),
        .suspended = g_hash_table_new(NULL, NULL),
    };
    Recording *recording = &recorder->recording;
    ProfileBuilder *builder = recording->builder;
    recording->options.parts[PART_CORE] = true;
    memcpy(builder_profile(builder)->has, recording->options.parts, sizeof options->parts);
    recording->dispatch = dispatch_new(&recording->options, code, builder);
    const DispatchNeeds needs = dispatch_needs(recording->dispatch);
    recording->wants_arrivals = needs.arrivals;
    recording->log = frame_log_new(records_counters(options), needs.frames);
    recording->graph = call_graph_new(builder, decoder_convention(code_decoder(code)),
                                      options->self, recording->log);
    recording->outcomes = outcomes_make(builder, recording->dispatch, options->self);
    return recorder;
}

void recorder_free(Recorder *recorder)
{
    Recording *recording = &recorder->recording;
    dispatch_free(recording->dispatch);
    call_graph_free(recording->graph);
    frame_log_free(recording->log);
    builder_free(recording->builder);
    outcomes_clear(&recording->outcomes);
    g_free(recording->limit);
    g_array_unref(recorder->threads);
    g_hash_table_unref(recorder->suspended);
    g_free(recorder);
}

static void pass_arrival(const Recorder *recorder, const ThreadRecord *thread, uint64_t target)
{
    recording_arrive(&recorder->recording, thread, target, &thread->stack->replayed.counters);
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
    if (recorder->open_regions == idle && !recorder->recording.limit)
        recorder->recording.limit =
            g_strdup_printf("stopped at --calls %" PRIu64, recorder->recording.calls);
}

static void leave_region(Recorder *recorder, ThreadRecord *thread)
{
    pass_arrival(recorder, thread, 0);
    call_stack_close(recorder->recording.graph, g_steal_pointer(&thread->stack));
    recorder->open_regions--;
    if (recording_calls_left(&recorder->recording) == 0)
        stop_after_last_call(recorder);
}

static void take_runs(Recorder *recorder, ThreadRecord *thread, const Run *runs, size_t count)
{
    Recording *recording = &recorder->recording;
    for (size_t at = 0; at < count && thread->stack && !recording->limit; at += BATCH_MAX_RUNS) {
        if (!gate_runs(recording, thread, runs + at, MIN(count - at, BATCH_MAX_RUNS)))
            leave_region(recorder, thread);
        else if (G_UNLIKELY(recorder->is_stopping))
            stop_after_last_call(recorder);
    }
}

/* Calls that other threads begin while the last of --calls is still running are left out. */
static void enter_region(Recorder *recorder, ThreadRecord *thread, const Event *event)
{
    const bool is_call = event->region.is_call;
    if (is_call && recording_calls_left(&recorder->recording) == 0) {
        stop_after_last_call(recorder);
        return;
    }
    thread->stack = call_stack_open(recorder->recording.graph, event);
    recording_add_calls(&recorder->recording, thread, is_call);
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
        gate_total(&recorder->recording, thread, event);
    else if (event->kind == EVENT_TOTAL_CALLS)
        recording_add_calls(&recorder->recording, thread, event->total.count);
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

static bool deliver(void *data, const Event *event)
{
    Recorder *recorder = data;
    ThreadRecord *thread = ARRAY_SLOT(recorder->threads, ThreadRecord, event->thread);
    thread->id = event->thread;
    if (event->kind == EVENT_RUNS) {
        take_runs(recorder, thread, event->runs.items, event->runs.count);
        return !recorder->recording.limit;
    }
    if (event->kind == EVENT_REPEATS) {
        if (thread->stack)
            gate_repeats(&recorder->recording, thread, &event->repeats);
        return !recorder->recording.limit;
    }
    follow(recorder, thread, event);
    EventContext context =
        recording_context(&recorder->recording, thread, thread->stack ? thread->stack->flags : 0);
    /* A heap block is made in the region if the allocator's caller is in it, even if the allocator
     * itself is skipped. */
    if (event->kind == EVENT_ALLOCATE && thread->stack)
        context.in_region = recording_context(&recorder->recording, thread,
                                              call_stack_outside_allocator(thread->stack))
                                .in_region;
    dispatch_event(recorder->recording.dispatch, &context, event);
    return !recorder->recording.limit;
}

static uint64_t headroom(const void *data)
{
    const Recorder *recorder = data;
    const uint64_t calls = recorder->recording.options.max_calls;
    const uint64_t instructions = recorder->recording.options.max_instructions;
    return MIN(calls ? calls - recorder->recording.calls : UINT32_MAX,
               instructions ? (instructions - recorder->recording.instructions) / BLOCK_MAX_LENGTH
                            : UINT32_MAX);
}

EventSink recorder_sink(Recorder *recorder)
{
    const RecorderOptions *options = &recorder->recording.options;
    const DispatchNeeds needs = dispatch_needs(recorder->recording.dispatch);
    return (EventSink){deliver,
                       recorder,
                       headroom,
                       .needs_order = options->parts[PART_CALLS] || options->self ||
                                      options->skips || options->max_calls ||
                                      options->max_instructions || needs.order,
                       .needs_callers = needs.frames,
                       .takes_repeats = !needs.single_runs && !options->max_instructions};
}

RecorderProgress recorder_progress(const Recorder *recorder)
{
    return (RecorderProgress){.instructions = recorder->recording.instructions,
                              .regions = recorder->recording.calls,
                              .allocations = recorder->allocations};
}

bool recorder_saw(const Recorder *recorder, const void *code)
{
    return g_hash_table_contains(recorder->recording.outcomes.seen, code);
}

static void close_suspended(void *id, void *stack, void *graph)
{
    call_stack_close(graph, stack);
}

Profile *recorder_finish(Recorder *recorder)
{
    Profile *profile = builder_profile(recorder->recording.builder);
    for (uint32_t id = 0; id < recorder->threads->len; id++) {
        const ThreadRecord *thread = &g_array_index(recorder->threads, ThreadRecord, id);
        if (thread->stack) {
            pass_arrival(recorder, thread, 0);
            call_stack_close(recorder->recording.graph, thread->stack);
        }
        const bool entered = thread->calls > 0 || thread->cost.instructions > 0;
        if (entered)
            g_array_append_vals(profile->threads, &(ProfileThread){id, thread->calls, thread->cost},
                                1);
        profile->uncounted_threads += thread->started && !entered;
    }
    g_hash_table_foreach(recorder->suspended, close_suspended, recorder->recording.graph);

    outcomes_pass_totals(&recorder->recording.outcomes);
    const EventContext context = recording_context(&recorder->recording, &(ThreadRecord){0}, 0);
    dispatch_finish(recorder->recording.dispatch, &context);

    if (profile->has[PART_CALLS])
        call_graph_write(recorder->recording.graph);
    profile->calls = recorder->recording.calls;
    profile->complete = !recorder->recording.limit;
    profile->incomplete_reason = profile_string(profile, recorder->recording.limit);
    return builder_finish(recorder->recording.builder);
}

const char *recorder_fault(const Recorder *recorder)
{
    return dispatch_fault(recorder->recording.dispatch);
}
