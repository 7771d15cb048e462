#include "driver/record/dispatch.h"

#include "driver/record/analysis_queue.h"

/* Copying the values of so many Repeats takes about as long as charging their accesses. */
enum { LONG_LOOP = 100 };

struct Dispatch {
    AnalysisSetup setup;
    DispatchNeeds needs;
    bool is_queued; /* If this is false, `here` has all analyses, and there is no `queue`. */
    AnalysisQueue queue;
    /* All analyses, those that run on the caller's thread, and those that run on the other. */
    AnalysisList all, here, apart;
};

static void add_needs(DispatchNeeds *needs, const Analysis *analysis, const bool parts[PART_COUNT])
{
    needs->order |= analysis->runs || analysis->arrive;
    needs->single_runs |= (analysis->runs || analysis->arrive) && !analysis->repeats;
    needs->arrivals |= analysis->arrive != NULL;
    for (const AnalysisOption *option = analysis->options; option && option->help; option++)
        needs->frames |= option->needs_frames && parts[option->part];
}

static void start_all(Dispatch *dispatch, size_t count)
{
    const RecorderOptions *options = dispatch->setup.options;
    for (size_t i = 0; i < count; i++) {
        const Analysis *analysis = options->analyses[i];
        void *state = options->parts[analysis->part] ? analysis->start(&dispatch->setup) : NULL;
        if (!state)
            continue;
        *dispatch->all.end++ = (RunningAnalysis){analysis, state};
        add_needs(&dispatch->needs, analysis, options->parts);
    }
    for (PartId id = PART_CORE + 1; id < PART_COUNT; id++)
        dispatch->needs.counters |=
            options->parts[id] && profile_part(id)->counters.field_count > 0;
}

static bool takes_runs(const RunningAnalysis *running)
{
    return running->analysis->runs || running->analysis->arrive;
}

/* The caller's functions for rows are only called on the caller's thread. */
static void share_out(Dispatch *dispatch)
{
    const DispatchNeeds needs = dispatch->needs;
    const AnalysisList *all = &dispatch->all;
    dispatch->is_queued = needs.order && !dispatch->setup.options->on_allocation;
    for (const RunningAnalysis *each = all->first; each != all->end; each++)
        dispatch->is_queued &= !takes_runs(each) || each->analysis->can_run_apart;
    for (const RunningAnalysis *each = all->first; each != all->end; each++)
        *(dispatch->is_queued && takes_runs(each) ? &dispatch->apart : &dispatch->here)->end++ =
            *each;
    AnalysisList *list = dispatch->is_queued ? &dispatch->apart : &dispatch->here;
    list->takes_arrivals = needs.arrivals;
    list->has_counters = needs.counters;
    list->has_frames = needs.frames;
    if (dispatch->is_queued)
        dispatch->queue = queue_make(list, dispatch->setup.lock);
}

Dispatch *dispatch_new(const RecorderOptions *options, Code *code, ProfileBuilder *builder,
                       SymbolLock *lock)
{
    size_t count = 0;
    while (options->analyses[count])
        count++;
    Dispatch *dispatch = g_new0(Dispatch, 1);
    dispatch->setup = (AnalysisSetup){options, code, builder, lock,
                                      .faults = g_ptr_array_new_with_free_func(g_free)};
    dispatch->all.first = dispatch->all.end = g_new(RunningAnalysis, 3 * count);
    dispatch->here.first = dispatch->here.end = dispatch->all.first + count;
    dispatch->apart.first = dispatch->apart.end = dispatch->here.first + count;
    start_all(dispatch, count);
    share_out(dispatch);
    return dispatch;
}

void dispatch_free(Dispatch *dispatch)
{
    dispatch_drain(dispatch);
    for (const RunningAnalysis *each = dispatch->all.end; each != dispatch->all.first; each--)
        each[-1].analysis->free(each[-1].state);
    g_free(dispatch->all.first);
    g_ptr_array_unref(dispatch->setup.faults);
    g_free(dispatch);
}

DispatchNeeds dispatch_needs(const Dispatch *dispatch)
{
    return dispatch->needs;
}

void dispatch_prepare(Dispatch *dispatch, const BasicBlock *block)
{
    list_prepare(&dispatch->here, block);
    if (dispatch->is_queued)
        queue_prepare(&dispatch->queue, block);
}

void dispatch_batch(Dispatch *dispatch, const Batch *batch)
{
    if (!dispatch->is_queued)
        list_batch(&dispatch->here, batch);
    else if (batch->repeats >= LONG_LOOP && pipeline_take_over(&dispatch->queue.pipeline))
        list_batch(&dispatch->apart, batch);
    else
        queue_batch(&dispatch->queue, batch);
}

void dispatch_event(Dispatch *dispatch, const EventContext *context, ReplayedStack *stack,
                    const Event *event)
{
    list_event(&dispatch->here, context, stack, event);
    const bool is_of_region = event->kind == EVENT_REGION_LEAVE ||
                              (event->kind == EVENT_REGION_ENTER && !dispatch->needs.frames);
    if (dispatch->is_queued && !is_of_region)
        queue_event(&dispatch->queue, context, stack, event);
}

void dispatch_irregular(Dispatch *dispatch, const Run *run, const Cost *cost)
{
    LIST_CALL_EACH(&dispatch->here, irregular, run, cost);
}

void dispatch_drain(Dispatch *dispatch)
{
    symbol_lock_lend(dispatch->setup.lock);
    pipeline_finish(&dispatch->queue.pipeline);
    symbol_lock_reclaim(dispatch->setup.lock);
}

void dispatch_total(Dispatch *dispatch, const BasicBlock *block, uint64_t runs, uint64_t taken)
{
    LIST_CALL_EACH(&dispatch->all, total, block, runs, taken);
}

void dispatch_finish(Dispatch *dispatch, const EventContext *context)
{
    LIST_CALL_EACH(&dispatch->all, finish, context);
}

void dispatch_finish_last(Dispatch *dispatch)
{
    for (const RunningAnalysis *each = dispatch->all.first; each != dispatch->all.end; each++)
        if (each->analysis->finish_last)
            each->analysis->finish_last(each->state);
}

const char *dispatch_fault(const Dispatch *dispatch)
{
    return dispatch->setup.faults->len ? dispatch->setup.faults->pdata[0] : NULL;
}
