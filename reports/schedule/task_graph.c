#include "reports/schedule/task_graph.h"

#include "reports/profile/schema/order.h"

#include <string.h>

/* In one call, `uses` tasks of a resource all have to start in a span that is `margin` cycles
 * shorter than the call. */
typedef struct {
    uint32_t resource, uses;
    uint64_t margin;
} Deadline;

/* The nodes of a call. */
typedef struct {
    const TimedGraph *timed;
    uint32_t start, end, repeats;
} Span;

/* What decides a node's place among the tasks of its resource in its call. */
typedef struct {
    uint64_t height;
    uint32_t root, node;
} Rank;

typedef struct {
    const TimedGraph *timed;
    TaskGraph *graph;
    uint64_t *times;      /* For each node, this holds its height, and later its earliest end. */
    uint32_t *task_of;    /* A node that is no task has PROFILE_NONE. */
    uint32_t *next_task;  /* Each resource has the number that its next task gets. */
    uint16_t *latency_of; /* Each kind has its index among the distinct latencies. */
    /* Each node has the node whose task waits for its inputs. That is its tree's root; or, for a
     * join that is no task, its reader's receiver; or else the node itself. */
    uint32_t *receivers;
} Builder;

/* Returns an input of a node, or PROFILE_NONE if that is not in the same call. */
static uint32_t input_of(const Span *span, uint32_t node, uint32_t index)
{
    const uint32_t input = timed_node(span->timed, node)->inputs[index];
    return input < span->start ? PROFILE_NONE : input;
}

/* Returns all that matters of a node, in a form that does not depend on where its call begins. */
static GraphNode relative_node(const Span *span, uint32_t offset)
{
    GraphNode node = {timed_node(span->timed, span->start + offset)->kind};
    for (uint32_t k = 0; k < GRAPH_MAX_INPUTS; k++) {
        const uint32_t input = input_of(span, span->start + offset, k);
        node.inputs[k] = input == PROFILE_NONE ? PROFILE_NONE : input - span->start;
    }
    return node;
}

static guint hash_span(gconstpointer key)
{
    const Span *span = key;
    guint hash = 0;
    for (uint32_t i = 0; i < span->end - span->start; i++) {
        const GraphNode node = relative_node(span, i);
        hash = ((hash * 1000003 + node.kind) * 8191 + node.inputs[0]) * 8191 + node.inputs[1];
    }
    return hash;
}

static gboolean spans_equal(gconstpointer left, gconstpointer right)
{
    const Span *a = left, *b = right;
    if (a->end - a->start != b->end - b->start)
        return false;
    for (uint32_t i = 0; i < a->end - a->start; i++) {
        const GraphNode x = relative_node(a, i), y = relative_node(b, i);
        if (memcmp(&x, &y, sizeof x) != 0)
            return false;
    }
    return true;
}

static GPtrArray *find_distinct_calls(const TimedGraph *timed)
{
    GPtrArray *spans = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(hash_span, spans_equal);
    for (uint32_t call = 0; call < timed_call_count(timed); call++) {
        const Span span = {timed, timed_call_start(timed, call), timed_call_start(timed, call + 1)};
        Span *first = g_hash_table_lookup(seen, &span);
        if (!first) {
            first = g_memdup2(&span, sizeof span);
            g_hash_table_add(seen, first);
            g_ptr_array_add(spans, first);
        }
        first->repeats++;
    }
    return spans;
}

static bool is_marker(const Builder *builder, uint32_t node)
{
    const TimedKind *kind = timed_kind(builder->timed, node);
    return kind->role == ROLE_CALL || kind->role == ROLE_MARKER;
}

static bool is_task(const Builder *builder, uint32_t node)
{
    return !is_marker(builder, node) && builder->receivers[node] == builder->timed->roots[node];
}

/* Most nodes of code with many branches are joins that one node reads. A tree counts its inputs in
 * pairs, so a join that a tree reads has to stay. */
static void find_receivers(Builder *builder, const Span *span)
{
    const TimedGraph *timed = builder->timed;
    uint32_t *receivers = builder->receivers;
    /* Until its turn comes, a node has 0 if nothing reads it, and PROFILE_NONE if it has to stay.
     */
    for (uint32_t node = span->end; node-- > span->start;) {
        const bool is_join =
            timed_kind(timed, node)->resource == PROFILE_NONE && !is_marker(builder, node);
        if (!is_join || receivers[node] == 0 || receivers[node] == PROFILE_NONE)
            receivers[node] = timed->roots[node];
        bool can_wait = timed->roots[node] == node && !is_marker(builder, node);
        for (uint32_t k = 0; k < GRAPH_MAX_INPUTS; k++) {
            const uint32_t input = input_of(span, node, k);
            can_wait &= input == PROFILE_NONE || timed->roots[input] != node;
        }
        for (uint32_t k = 0; k < GRAPH_MAX_INPUTS; k++) {
            const uint32_t input = input_of(span, node, k);
            if (input != PROFILE_NONE)
                receivers[input] = can_wait && !receivers[input] ? receivers[node] : PROFILE_NONE;
        }
    }
}

static uint32_t resource_of(const Builder *builder, uint32_t node)
{
    return MIN(timed_kind(builder->timed, node)->resource, builder->graph->resources->len);
}

static uint16_t index_of(const GArray *latencies, uint64_t latency)
{
    uint16_t index = 0;
    while (index < latencies->len && g_array_index(latencies, uint64_t, index) != latency)
        index++;
    return index;
}

static void index_latencies(Builder *builder)
{
    const TimedGraph *timed = builder->timed;
    GArray *latencies = builder->graph->latencies;
    for (uint32_t i = 0; i < timed->kind_count; i++)
        if (index_of(latencies, timed->kinds[i].latency) == latencies->len)
            g_array_append_val(latencies, ((uint64_t){timed->kinds[i].latency}));
    g_array_sort(latencies, order_descending);
    for (uint32_t i = 0; i < timed->kind_count; i++)
        builder->latency_of[i] = index_of(latencies, timed->kinds[i].latency);
}

static void count_tasks(Builder *builder, const GPtrArray *spans)
{
    TaskGraph *graph = builder->graph;
    for (uint32_t i = 0; i < spans->len; i++) {
        const Span *span = spans->pdata[i];
        find_receivers(builder, span);
        for (uint32_t node = span->start; node < span->end; node++) {
            builder->next_task[resource_of(builder, node)] += is_task(builder, node);
            graph->uses[resource_of(builder, node)] += span->repeats;
        }
    }
    for (uint32_t i = 0; i <= graph->resources->len; i++) {
        graph->first_tasks[i] = graph->count;
        graph->count += builder->next_task[i];
        builder->next_task[i] = graph->first_tasks[i];
    }
}

static int by_priority(gconstpointer left, gconstpointer right)
{
    const Rank *a = left, *b = right;
    return a->height != b->height ? ORDER(b->height, a->height)
                                  : ORDER_BY_TWO(a->root, b->root, a->node, b->node);
}

static void rank_nodes(Builder *builder, const Span *span, GArray *ranks)
{
    const TimedGraph *timed = builder->timed;
    uint64_t *heights = builder->times;
    g_array_set_size(ranks, 0);
    for (uint32_t node = span->end; node-- > span->start;) {
        const uint32_t root = timed->roots[node];
        heights[node] =
            root == node ? heights[node] + timed_kind(timed, node)->latency : heights[root];
        for (uint32_t k = 0; k < GRAPH_MAX_INPUTS; k++) {
            const uint32_t input = input_of(span, node, k);
            if (input != PROFILE_NONE)
                heights[input] = MAX(heights[input], heights[node]);
        }
        builder->task_of[node] = PROFILE_NONE;
        if (is_task(builder, node))
            g_array_append_val(ranks, ((Rank){heights[node], root, node}));
    }
    g_array_sort(ranks, by_priority);
}

static void number_tasks(Builder *builder, const GArray *ranks)
{
    TaskGraph *graph = builder->graph;
    for (uint32_t i = 0; i < ranks->len; i++) {
        const Rank *rank = &g_array_index(ranks, Rank, i);
        const uint32_t resource = resource_of(builder, rank->node);
        const uint32_t task = builder->task_of[rank->node] = builder->next_task[resource]++;
        graph->tasks[task] =
            (Task){0, resource, builder->latency_of[timed_node(builder->timed, rank->node)->kind]};
        graph->heights[task] = rank->height;
    }
}

/* Returns the task that an input of a node is, or PROFILE_NONE. */
static uint32_t input_task(const Builder *builder, const Span *span, uint32_t node, uint32_t index)
{
    const uint32_t input = input_of(span, node, index);
    return input == PROFILE_NONE || is_marker(builder, node) ? PROFILE_NONE
                                                             : builder->task_of[input];
}

static uint32_t receiver_task(const Builder *builder, uint32_t node)
{
    return builder->task_of[builder->receivers[node]];
}

/* Counts each task's inputs, and in `first_successor` its successors. */
static void count_edges(Builder *builder, const Span *span)
{
    TaskGraph *graph = builder->graph;
    for (uint32_t node = span->start; node < span->end; node++) {
        if (builder->timed->roots[node] != node)
            graph->tasks[receiver_task(builder, node)].is_root = true;
        for (uint32_t k = 0; k < GRAPH_MAX_INPUTS; k++) {
            const uint32_t input = input_task(builder, span, node, k);
            if (input == PROFILE_NONE)
                continue;
            graph->tasks[input].first_successor++;
            graph->input_counts[receiver_task(builder, node)]++;
        }
    }
}

static void link_tasks(Builder *builder, const GPtrArray *spans)
{
    TaskGraph *graph = builder->graph;
    for (uint32_t i = 1; i <= graph->count; i++)
        graph->tasks[i].first_successor += graph->tasks[i - 1].first_successor;
    graph->successors = g_new(uint32_t, graph->tasks[graph->count].first_successor);
    for (uint32_t i = 0; i < spans->len; i++) {
        const Span *span = spans->pdata[i];
        for (uint32_t node = span->start; node < span->end; node++)
            for (uint32_t k = 0; k < GRAPH_MAX_INPUTS; k++) {
                const uint32_t input = input_task(builder, span, node, k);
                if (input != PROFILE_NONE)
                    graph->successors[--graph->tasks[input].first_successor] =
                        receiver_task(builder, node);
            }
    }
}

/* An operation that stands n places before its tree's root is ready when at most 2n inputs are
 * still to arrive. So a tree that has constants among its leaves can begin at once. */
static void add_call(Builder *builder, const Span *span, const GArray *ranks)
{
    TaskGraph *graph = builder->graph;
    TaskCall call = {graph->sources->len, 0, span->repeats};
    for (uint32_t i = 0; i < ranks->len; i++) {
        const uint32_t node = g_array_index(ranks, Rank, i).node;
        const uint32_t task = builder->task_of[node], root = receiver_task(builder, node);
        if (graph->input_counts[root] <= 2 * (root - task))
            g_array_append_val(graph->sources, task);
    }
    call.source_count = graph->sources->len - call.first_source;
    g_array_append_val(graph->calls, call);
}

typedef struct {
    uint64_t earliest; /* No task of the resource starts sooner. */
    uint32_t uses;
} Demand;

static void find_earliest(Builder *builder, const Span *span, Demand *demands)
{
    const TimedGraph *timed = builder->timed;
    for (uint32_t node = span->start; node < span->end; node++) {
        uint64_t start = 0;
        for (uint32_t k = 0; k < GRAPH_MAX_INPUTS && !is_marker(builder, node); k++)
            if (input_of(span, node, k) != PROFILE_NONE)
                start = MAX(start, builder->times[input_of(span, node, k)]);
        const bool is_inner = timed->roots[node] != node;
        builder->times[node] = start + (is_inner ? 0 : timed_kind(timed, node)->latency);
        if (is_task(builder, node) && !is_inner)
            builder->graph->depths[builder->task_of[node]] = (uint32_t)MIN(start, UINT32_MAX);
        Demand *demand = &demands[resource_of(builder, node)];
        demand->earliest = is_inner ? 0 : MIN(demand->earliest, start);
    }
}

/* The tasks of at least some height have to start at least that long before the call ends. However
 * low they are, the call also has to be long enough for the last one's interval. */
static void add_deadlines(Builder *builder, const Span *span, const GArray *ranks, Demand *demands)
{
    TaskGraph *graph = builder->graph;
    for (uint32_t node = span->start; node < span->end; node++)
        demands[resource_of(builder, node)] = (Demand){UINT64_MAX};
    find_earliest(builder, span, demands);
    for (uint32_t i = 0; i < ranks->len; i++) {
        const uint32_t task = builder->task_of[g_array_index(ranks, Rank, i).node];
        const uint32_t resource = graph->tasks[task].resource;
        if (resource == graph->resources->len)
            continue;
        Demand *demand = &demands[resource];
        graph->earliest[resource] = MIN(graph->earliest[resource], demand->earliest);
        const Deadline deadline = {resource, ++demand->uses,
                                   MAX(demand->earliest + graph->heights[task],
                                       resource_at(graph->resources, resource)->interval)};
        const bool is_last_of_height = task + 1 == builder->next_task[resource] ||
                                       graph->heights[task + 1] != graph->heights[task];
        if (is_last_of_height)
            g_array_append_val(graph->deadlines, deadline);
    }
}

static void build(Builder *builder, const GPtrArray *spans)
{
    TaskGraph *graph = builder->graph;
    index_latencies(builder);
    count_tasks(builder, spans);
    graph->tasks = g_new0(Task, graph->count + 1);
    graph->input_counts = g_new0(uint32_t, graph->count + 1);
    graph->heights = g_new(uint64_t, graph->count);
    graph->depths = g_new0(uint32_t, graph->count);
    graph->earliest = g_new(uint64_t, graph->resources->len);
    for (uint32_t i = 0; i < graph->resources->len; i++)
        graph->earliest[i] = UINT64_MAX;
    g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(Rank));
    Demand *demands = g_new0(Demand, graph->resources->len + 1);
    for (uint32_t i = 0; i < spans->len; i++) {
        const Span *span = spans->pdata[i];
        rank_nodes(builder, span, ranks);
        number_tasks(builder, ranks);
        count_edges(builder, span);
        add_call(builder, span, ranks);
        add_deadlines(builder, span, ranks, demands);
    }
    g_free(demands);
    link_tasks(builder, spans);
}

TaskGraph *task_graph_new(const TimedGraph *timed, const GArray *resources)
{
    TaskGraph *graph = g_new(TaskGraph, 1);
    *graph = (TaskGraph){.resources = resources,
                         .first_tasks = g_new0(uint32_t, resources->len + 1),
                         .uses = g_new0(uint64_t, resources->len + 1),
                         .calls = g_array_new(false, false, sizeof(TaskCall)),
                         .sources = g_array_new(false, false, sizeof(uint32_t)),
                         .latencies = g_array_new(false, false, sizeof(uint64_t)),
                         .deadlines = g_array_new(false, false, sizeof(Deadline))};
    Builder builder = {timed,
                       graph,
                       g_new0(uint64_t, timed->nodes->len),
                       g_new(uint32_t, timed->nodes->len),
                       g_new0(uint32_t, resources->len + 1),
                       g_new(uint16_t, timed->kind_count),
                       g_new0(uint32_t, timed->nodes->len)};
    g_autoptr(GPtrArray) spans = find_distinct_calls(timed);
    build(&builder, spans);
    g_free(builder.times);
    g_free(builder.task_of);
    g_free(builder.next_task);
    g_free(builder.latency_of);
    g_free(builder.receivers);
    return graph;
}

void task_graph_free(TaskGraph *graph)
{
    if (!graph)
        return;
    g_free(graph->tasks);
    g_free(graph->successors);
    g_free(graph->input_counts);
    g_free(graph->heights);
    g_free(graph->depths);
    g_free(graph->first_tasks);
    g_free(graph->uses);
    g_free(graph->earliest);
    g_array_unref(graph->calls);
    g_array_unref(graph->sources);
    g_array_unref(graph->latencies);
    g_array_unref(graph->deadlines);
    g_free(graph);
}

void task_graph_least_counts(const TaskGraph *graph, uint64_t cycles, uint32_t *counts)
{
    for (uint32_t i = 0; i < graph->resources->len; i++)
        counts[i] = 1;
    for (uint32_t i = 0; i < graph->deadlines->len; i++) {
        const Deadline *deadline = &g_array_index(graph->deadlines, Deadline, i);
        const uint64_t span = cycles - MIN(cycles, deadline->margin);
        const uint64_t starts =
            span / resource_at(graph->resources, deadline->resource)->interval + 1;
        uint32_t *count = &counts[deadline->resource];
        *count = MAX(*count, (uint32_t)((deadline->uses + starts - 1) / starts));
    }
}
