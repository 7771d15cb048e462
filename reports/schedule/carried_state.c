/* All calls start at once, and each node runs as soon as its inputs are there. State that is on a
 * recurrence then comes later with each call, and the slope of that is the recurrence's length. */
#include "reports/schedule/carried_state.h"

#include "reports/profile/schema/order.h"

/* State that skips calls, as y[n - 2] does, advances in a pattern. A window whose length is a
 * multiple of this covers whole periods of the short ones. */
enum { PERIODS = 12 };

typedef struct {
    bool is_register, is_state, has_run;
    /* The window of calls in which the slope is measured begins after `first_call`. */
    uint32_t first_call;
    uint64_t first_time, last_time;
} KindState;

typedef struct {
    const TimedGraph *graph;
    KindState *kinds;
    uint64_t *ready;
    GArray *stack, *times;
} Timing;

static void find_state(Timing *timing)
{
    const TimedGraph *graph = timing->graph;
    uint32_t call_start = 0;
    for (uint32_t i = 0; i < graph->nodes->len; i++) {
        const GraphNode *node = timed_node(graph, i);
        const TimedKind *load = timed_kind(graph, i);
        call_start = load->role == ROLE_CALL ? i : call_start;
        for (uint32_t k = 0; load->role == ROLE_LOAD && k < GRAPH_MAX_INPUTS; k++) {
            const uint32_t input = node->inputs[k];
            if (input == PROFILE_NONE || timed_kind(graph, input)->role != ROLE_STORE)
                continue;
            KindState *store = &timing->kinds[timed_node(graph, input)->kind];
            store->is_state |= input < call_start;
            if (load->is_fixed && timed_kind(graph, input)->is_fixed)
                store->is_register = timing->kinds[node->kind].is_register = true;
        }
    }
}

static void list_leaves(Timing *timing, uint32_t root)
{
    const TimedGraph *graph = timing->graph;
    g_array_set_size(timing->times, 0);
    g_array_append_val(timing->stack, root);
    while (timing->stack->len) {
        const uint32_t node = g_array_index(timing->stack, uint32_t, timing->stack->len - 1);
        g_array_set_size(timing->stack, timing->stack->len - 1);
        for (uint32_t k = 0; k < 2; k++) {
            const uint32_t input = timed_node(graph, node)->inputs[k];
            const uint64_t time = input == PROFILE_NONE ? 0 : timing->ready[input];
            if (input != PROFILE_NONE && graph->roots[input] == root)
                g_array_append_val(timing->stack, input);
            else
                g_array_append_val(timing->times, time);
        }
    }
}

/* Always combines the two earliest values, as in building a Huffman code. The results come in
 * order, and so can be queued in the places of the leaves that have been used. */
static uint64_t time_tree(Timing *timing, uint32_t root)
{
    list_leaves(timing, root);
    g_array_sort(timing->times, order_descending);
    uint64_t *times = &g_array_index(timing->times, uint64_t, 0), later = 0;
    uint32_t leaves = timing->times->len, head = leaves, tail = leaves;
    while (leaves + head - tail > 1) {
        for (uint32_t k = 0; k < 2; k++)
            later = head == tail || (leaves && times[leaves - 1] <= times[head - 1])
                        ? times[--leaves]
                        : times[--head];
        times[--tail] = later + timed_kind(timing->graph, root)->latency;
    }
    return times[tail];
}

static uint64_t time_node(Timing *timing, uint32_t index)
{
    const TimedGraph *graph = timing->graph;
    const GraphNode *node = timed_node(graph, index);
    uint64_t start = 0;
    for (uint32_t k = 0; k < GRAPH_MAX_INPUTS && node->inputs[k] != PROFILE_NONE; k++) {
        if (graph->roots[node->inputs[k]] == index)
            return time_tree(timing, index);
        start = MAX(start, timing->ready[node->inputs[k]]);
    }
    return start + (timing->kinds[node->kind].is_register ? 0 : graph->kinds[node->kind].latency);
}

/* The window is about the later half of the first `calls` calls, when the pipeline has filled. */
static void time_calls(Timing *timing, uint32_t calls)
{
    const TimedGraph *graph = timing->graph;
    const uint32_t half = calls / 2;
    const uint32_t window = half < 2 ? half : half - half % (half < PERIODS ? 2 : PERIODS);
    for (uint32_t call = 0; call < calls; call++) {
        for (uint32_t i = timed_call_start(graph, call); i < timed_call_start(graph, call + 1);
             i++) {
            timing->ready[i] = graph->roots[i] == i ? time_node(timing, i) : 0;
            KindState *kind = &timing->kinds[timed_node(graph, i)->kind];
            if (!kind->has_run)
                kind->first_call = MAX(call, calls - 1 - window);
            kind->has_run = true;
            kind->last_time = MAX(kind->last_time, timing->ready[i]);
            if (call <= kind->first_call)
                kind->first_time = kind->last_time;
        }
    }
}

CarriedState carried_state_find(const TimedGraph *graph, uint32_t resource_count)
{
    const uint32_t calls = timed_call_count(graph);
    CarriedState state = {0, PROFILE_NONE, g_new0(double, resource_count)};
    if (calls < 2)
        return state;
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) times = g_array_new(false, false, sizeof(uint64_t));
    Timing timing = {graph, g_new0(KindState, graph->kind_count),
                     g_new0(uint64_t, graph->nodes->len), stack, times};
    find_state(&timing);
    /* The last call does not store the state that is passed on in registers. */
    const uint32_t timed = calls - (calls > 2);
    time_calls(&timing, timed);
    for (uint32_t i = 0; i < graph->kind_count; i++) {
        const KindState *kind = &timing.kinds[i];
        const double slope =
            (double)(kind->last_time - kind->first_time) / MAX(timed - 1 - kind->first_call, 1);
        if (kind->is_state && slope > state.recurrence) {
            state.recurrence = slope;
            state.memory = graph->kinds[i].resource;
        }
    }
    for (uint32_t i = 0; i < graph->nodes->len; i++)
        if (timed_kind(graph, i)->resource != PROFILE_NONE)
            state.uses[timed_kind(graph, i)->resource] +=
                !timing.kinds[timed_node(graph, i)->kind].is_register;
    for (uint32_t i = 0; i < resource_count; i++)
        state.uses[i] /= calls;
    g_free(timing.kinds);
    g_free(timing.ready);
    return state;
}
