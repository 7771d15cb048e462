#include "driver/record/analysis_list.h"

void list_prepare(const AnalysisList *list, const BasicBlock *block)
{
    LIST_CALL_EACH(list, prepare, block);
}

static void pass_stretch(AnalysisList *list, const Batch *batch, const Stretch *stretch,
                         size_t first)
{
    ReplayedStack *stack = batch->logged.stack;
    EventContext context = stretch->context;
    context.replay = &list->replay;
    const BasicBlock *from = g_steal_pointer(&stack->leaving);
    for (const RunningAnalysis *each = list->first; from && each != list->end; each++) {
        EventContext before = context;
        before.warms = stack->leaving_warms;
        if (each->analysis->arrive && (!before.warms || each->analysis->is_warmed))
            each->analysis->arrive(each->state, &before, from, stretch->address,
                                   &list->replay.counters[stretch->interval_before]);
    }
    if (stretch->count == 0)
        return;
    const Run *runs = batch->logged.runs + first;
    for (const RunningAnalysis *each = list->first; each != list->end; each++) {
        const Analysis *analysis = each->analysis;
        if (!analysis->runs || !(context.counted || analysis->sees_uncounted ||
                                 (context.warms && analysis->is_warmed)))
            continue;
        if (batch->repeats)
            analysis->repeats(each->state, &context,
                              &(Repeats){runs, batch->repeats, batch->stride});
        else
            analysis->runs(each->state, &context, runs, stretch->count);
    }
    const BasicBlock *last = runs[stretch->count - 1].block;
    if (list->takes_arrivals && (context.counted || context.warms) && last->has_unknown_target) {
        stack->leaving = last;
        stack->leaving_warms = context.warms;
    }
}

void list_batch(AnalysisList *list, const Batch *batch)
{
    list->replay.logged = batch->logged;
    for (size_t i = 0, at = 0; i < batch->stretch_count; at += batch->stretches[i++].count)
        pass_stretch(list, batch, &batch->stretches[i], at);
    if (list->has_counters)
        replay_finish_counters(&list->replay);
    if (list->has_frames)
        replay_finish_frames(&list->replay);
}

void list_event(const AnalysisList *list, const EventContext *context, ReplayedStack *stack,
                const Event *event)
{
    if (list->has_frames && stack && event->kind == EVENT_REGION_ENTER && event->region.callers)
        stack->callers = *event->region.callers;
    LIST_CALL_EACH(list, event, context, event);
}
