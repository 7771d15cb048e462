#include "driver/record/calls/call_graph.h"

static void free_stack(void *data)
{
    CallStack *stack = data;
    for (uint32_t i = 0; i < stack->capacity; i++)
        g_clear_pointer(&stack->frames[i].copy_calls, g_array_unref);
    g_free(stack->frames);
    g_free(stack->replayed->frames);
    g_free(stack->replayed);
    g_array_unref(stack->active);
    g_free(stack);
}

CallGraph *call_graph_new(ProfileBuilder *builder, SymbolLock *lock, const Convention *convention,
                          const RecorderOptions *options, FrameLog *log)
{
    CallGraph *graph = g_new(CallGraph, 1);
    *graph = (CallGraph){
        .builder = builder,
        .lock = lock,
        .copy_routines = g_array_new(FALSE, TRUE, sizeof(Routine *)),
        .discarded.counters = g_new0(Counters, 1),
        .convention = convention,
        .self = options->self,
        .skipped_calls = options->skip_calls,
        .skips_left = options->skip_calls,
        .log = log,
        .calls_left = UINT64_MAX,
        .edges = call_edges_make(),
        .tree = call_tree_make(),
        .peak = stack_peak_new(),
        .per_call = per_call_new(),
        .stacks = g_ptr_array_new_with_free_func(free_stack),
        .spare = g_ptr_array_new(),
    };
    return graph;
}

void call_graph_free(CallGraph *graph)
{
    g_array_unref(graph->copy_routines);
    g_free(graph->discarded.counters);
    call_edges_clear(&graph->edges);
    call_tree_clear(&graph->tree);
    stack_peak_free(graph->peak);
    per_call_free(graph->per_call);
    g_ptr_array_unref(graph->stacks);
    g_ptr_array_unref(graph->spare);
    g_free(graph);
}

uint64_t call_graph_skipped_calls(const CallGraph *graph)
{
    return graph->skipped_calls - graph->skips_left;
}

void call_graph_prune_tree(CallGraph *graph)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    for (uint32_t s = 0; s < graph->stacks->len; s++) {
        const CallStack *stack = graph->stacks->pdata[s];
        for (uint32_t i = 0; i < stack->depth; i++) {
            g_ptr_array_add(open, &stack->frames[i].context);
            g_ptr_array_add(open, &stack->frames[i].caller_context);
        }
    }
    call_tree_prune(&graph->tree, open);
}

CallStack *call_stack_open(CallGraph *graph, const Event *entry, uint64_t room)
{
    if (graph->spare->len == 0) {
        CallStack *fresh = g_new0(CallStack, 1);
        fresh->replayed = g_new0(ReplayedStack, 1);
        fresh->replayed->convention = graph->convention;
        fresh->log = graph->log;
        fresh->tree = &graph->tree;
        fresh->discarded = &graph->discarded;
        fresh->active = g_array_new(FALSE, TRUE, sizeof(uint32_t));
        g_ptr_array_add(graph->stacks, fresh);
        g_ptr_array_add(graph->spare, fresh);
    }
    CallStack *stack = g_ptr_array_steal_index_fast(graph->spare, graph->spare->len - 1);
    /* If the engine delivers totals in place of runs, the stack may never get a frame. */
    stack->flags = FRAME_COUNTED;
    stack->scope = NULL;
    stack->last = NULL;
    stack->sp = entry->region.sp;
    stack->live_sp = stack_pointer_of_level(entry->region.sp);
    stack->room = room;
    stack->open_calls = 0;
    stack->at_call = stack->cost;
    stack->is_call = entry->region.is_call;
    stack->highest_sp = entry->region.is_midway ? entry->region.sp : UINT64_MAX;
    /* A region that is no call, such as an OpenMP worker's, works for the call that began last. */
    stack->warms_up = graph->skips_left > 0 ||
                      (!stack->is_call && graph->skipped_calls > 0 && !graph->has_counted_call);
    graph->skips_left -= stack->warms_up && stack->is_call;
    return stack;
}

void call_stack_end_calls(CallGraph *graph, CallStack *stack)
{
    if (stack->open_calls == 0)
        return;
    per_call_add(graph->per_call, stack->call_number, stack->open_calls, &stack->at_call,
                 &stack->cost);
    stack->open_calls = 0;
    stack->at_call = stack->cost;
}

void call_stack_begin_calls(CallGraph *graph, CallStack *stack, uint64_t before, uint64_t count)
{
    call_stack_end_calls(graph, stack);
    stack->open_calls = count;
    stack->call_sp = stack->depth > 0 ? frames_top(stack)->position.sp : stack->sp;
    stack->call_number = graph->skipped_calls + before + 1;
    graph->has_counted_call = true;
}

bool call_graph_begin_window(CallGraph *graph)
{
    graph->has_counted_call = graph->skips_left == 0;
    graph->skips_left -= !graph->has_counted_call;
    return graph->has_counted_call;
}

void call_graph_end_window(CallGraph *graph, uint64_t number, const Cost *before, const Cost *now)
{
    per_call_add(graph->per_call, graph->skipped_calls + number, 1, before, now);
}

void call_stack_close(CallGraph *graph, CallStack *stack)
{
    while (stack->depth > 0)
        frames_pop(stack);
    g_ptr_array_add(graph->spare, stack);
}

void call_graph_write(CallGraph *graph)
{
    Profile *profile = builder_profile(graph->builder);
    call_edges_write(&graph->edges, graph->builder);
    if (!profile->has[PART_CALL_DETAILS])
        return;
    call_tree_write(&graph->tree, graph->builder);
    per_call_write(graph->per_call, &profile->call_details.per_call);
    stack_peak_write(graph->peak, graph->builder);
}
