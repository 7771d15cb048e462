/* A profile's graph, with the latency and the resource that each node has in one model.
 *
 * Where the model has an fma, a fused sum becomes that, and its product only passes its inputs on.
 * Operations of one group whose results go only to each other form a tree, whose leaves may be
 * combined in any order. */
#pragma once

#include "reports/profile/graph/data_graph.h"
#include "reports/schedule/resource.h"

/* An operation for which the model has no cycles takes the least that it could. */
enum { ASSUMED_LATENCY = 1 };

typedef struct {
    uint32_t resource; /* This is PROFILE_NONE for joins and markers. */
    uint32_t latency;
    GQuark group; /* This is 0 for an operation that has to stay in its order. */
    enum { ROLE_OTHER, ROLE_CALL, ROLE_MARKER, ROLE_LOAD, ROLE_STORE } role;
    bool is_fixed;
} TimedKind;

typedef struct {
    GArray *nodes; /* Each is a GraphNode whose kind is an index into `kinds`. */
    TimedKind *kinds;
    uint32_t kind_count;
    /* Each node has the last operation of its tree here, or itself if it is in no tree. */
    uint32_t *roots;
    GArray *calls; /* Each call's first node (uint32_t) is here, followed by the number of nodes. */
} TimedGraph;

/* Fails if the graph is damaged. Adds any unit that only the graph has to `resources`. */
TimedGraph *timed_graph_new(const Estimate *estimate, GArray *resources, GError **error);
void timed_graph_free(TimedGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TimedGraph, timed_graph_free)

static inline const GraphNode *timed_node(const TimedGraph *graph, uint32_t node)
{
    return &g_array_index(graph->nodes, GraphNode, node);
}

static inline const TimedKind *timed_kind(const TimedGraph *graph, uint32_t node)
{
    return &graph->kinds[timed_node(graph, node)->kind];
}

static inline uint32_t timed_call_count(const TimedGraph *graph)
{
    return graph->calls->len - 1;
}

static inline uint32_t timed_call_start(const TimedGraph *graph, uint32_t call)
{
    return g_array_index(graph->calls, uint32_t, call);
}
