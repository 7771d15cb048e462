#include "driver/record/dispatch.h"

typedef struct {
    const Analysis *analysis;
    void *state;
} RunningAnalysis;

struct Dispatch {
    AnalysisSetup setup;
    DispatchNeeds needs;
    RunningAnalysis *started, *end;
};

#define CALL_EACH(dispatch, function, ...)                                                         \
    for (const RunningAnalysis *each = (dispatch)->started; each != (dispatch)->end; each++)       \
        if (each->analysis->function)                                                              \
    each->analysis->function(each->state, __VA_ARGS__)

static void add_needs(DispatchNeeds *needs, const Analysis *analysis, const bool parts[PART_COUNT])
{
    needs->order |= analysis->runs || analysis->arrive;
    needs->single_runs |= (analysis->runs || analysis->arrive) && !analysis->repeats;
    needs->arrivals |= analysis->arrive != NULL;
    for (const AnalysisOption *option = analysis->options; option && option->help; option++)
        needs->frames |= option->needs_frames && parts[option->part];
}

Dispatch *dispatch_new(const RecorderOptions *options, const Code *code, ProfileBuilder *builder)
{
    size_t count = 0;
    while (options->analyses[count])
        count++;
    Dispatch *dispatch = g_new0(Dispatch, 1);
    dispatch->setup =
        (AnalysisSetup){options, code, builder, .faults = g_ptr_array_new_with_free_func(g_free)};
    dispatch->started = dispatch->end = g_new(RunningAnalysis, count);
    for (size_t i = 0; i < count; i++) {
        const Analysis *analysis = options->analyses[i];
        void *state = options->parts[analysis->part] ? analysis->start(&dispatch->setup) : NULL;
        if (!state)
            continue;
        *dispatch->end++ = (RunningAnalysis){analysis, state};
        add_needs(&dispatch->needs, analysis, options->parts);
    }
    return dispatch;
}

void dispatch_free(Dispatch *dispatch)
{
    for (const RunningAnalysis *each = dispatch->end; each != dispatch->started; each--)
        each[-1].analysis->free(each[-1].state);
    g_free(dispatch->started);
    g_ptr_array_unref(dispatch->setup.faults);
    g_free(dispatch);
}

DispatchNeeds dispatch_needs(const Dispatch *dispatch)
{
    return dispatch->needs;
}

void dispatch_prepare(Dispatch *dispatch, const BasicBlock *block)
{
    CALL_EACH(dispatch, prepare, block);
}

void dispatch_runs(Dispatch *dispatch, const EventContext *context, const Run *runs, size_t count)
{
    for (const RunningAnalysis *each = dispatch->started; each != dispatch->end; each++)
        if (each->analysis->runs && (context->counted || each->analysis->sees_uncounted))
            each->analysis->runs(each->state, context, runs, count);
}

void dispatch_repeats(Dispatch *dispatch, const EventContext *context, const Repeats *repeats)
{
    CALL_EACH(dispatch, repeats, context, repeats);
}

void dispatch_event(Dispatch *dispatch, const EventContext *context, const Event *event)
{
    CALL_EACH(dispatch, event, context, event);
}

void dispatch_irregular(Dispatch *dispatch, const Run *run, const Cost *cost)
{
    CALL_EACH(dispatch, irregular, run, cost);
}

void dispatch_total(Dispatch *dispatch, const BasicBlock *block, uint64_t runs, uint64_t taken)
{
    CALL_EACH(dispatch, total, block, runs, taken);
}

void dispatch_arrive(Dispatch *dispatch, const EventContext *context, const BasicBlock *from,
                     uint64_t target, Counters *counters)
{
    CALL_EACH(dispatch, arrive, context, from, target, counters);
}

void dispatch_finish(Dispatch *dispatch, const EventContext *context)
{
    CALL_EACH(dispatch, finish, context);
}

const char *dispatch_fault(const Dispatch *dispatch)
{
    return dispatch->setup.faults->len ? dispatch->setup.faults->pdata[0] : NULL;
}
