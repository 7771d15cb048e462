#include "driver/record/dispatch.h"

/* The first gives instructions their rows, and the third makes the Space, for those after them. */
static const Analysis *const analyses[] = {&counts_analysis,   &system_calls_analysis,
                                           &memory_analysis,   &accesses_analysis,
                                           &branches_analysis, &dataflow_analysis};
enum { ANALYSIS_COUNT = G_N_ELEMENTS(analyses) };

struct Dispatch {
    Setting setting;
    void *states[ANALYSIS_COUNT];
};

#define CALL_EACH(dispatch, function, ...)                                                         \
    for (size_t i = 0; i < ANALYSIS_COUNT; i++)                                                    \
        if ((dispatch)->states[i] && analyses[i]->function)                                        \
    analyses[i]->function((dispatch)->states[i], __VA_ARGS__)

Dispatch *dispatch_new(const RecorderOptions *options, const Code *code, ProfileBuilder *builder)
{
    Dispatch *dispatch = g_new(Dispatch, 1);
    dispatch->setting =
        (Setting){options, code, builder, .faults = g_ptr_array_new_with_free_func(g_free)};
    for (size_t i = 0; i < ANALYSIS_COUNT; i++)
        dispatch->states[i] = analyses[i]->start(&dispatch->setting);
    return dispatch;
}

void dispatch_free(Dispatch *dispatch)
{
    for (size_t i = ANALYSIS_COUNT; i-- > 0;)
        if (dispatch->states[i])
            analyses[i]->free(dispatch->states[i]);
    g_ptr_array_unref(dispatch->setting.faults);
    g_free(dispatch);
}

void dispatch_prepare(Dispatch *dispatch, const BasicBlock *block)
{
    CALL_EACH(dispatch, prepare, block);
}

void dispatch_runs(Dispatch *dispatch, const Context *context, const Run *runs, size_t count)
{
    for (size_t i = 0; i < ANALYSIS_COUNT; i++)
        if (dispatch->states[i] && analyses[i]->runs &&
            (context->counted || analyses[i]->sees_uncounted))
            analyses[i]->runs(dispatch->states[i], context, runs, count);
}

void dispatch_event(Dispatch *dispatch, const Context *context, const Event *event)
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

void dispatch_arrive(Dispatch *dispatch, const Context *context, const BasicBlock *from,
                     uint64_t target)
{
    CALL_EACH(dispatch, arrive, context, from, target);
}

void dispatch_finish(Dispatch *dispatch, const Context *context)
{
    CALL_EACH(dispatch, finish, context);
}

const char *dispatch_fault(const Dispatch *dispatch)
{
    return dispatch->setting.faults->len ? dispatch->setting.faults->pdata[0] : NULL;
}
