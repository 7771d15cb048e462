/* Finds the loops of a flow graph, and how they nest. A loop is a strongly connected component, and
 * its inner loops are those that remain once the edges back to its header are cut. So a loop may
 * have several entrances, as optimised loops often do. */
#pragma once

#include "reports/profile/loops/weighted_graph.h"

typedef struct {
    uint32_t parent; /* This is an earlier loop, or PROFILE_NONE. */
    uint32_t end;    /* The loops between this one and `end` are inside it. */
    uint32_t header; /* Each turn begins at this node. */
    GArray *nodes;   /* Each is a uint32_t, in ascending order. Inner loops are included. */
    uint64_t entries;
    /* This counts the entries and the edges back to the header, including a last turn that only
     * finds that the loop is done. */
    uint64_t turns;
} NestedLoop;

typedef struct {
    const WeightedGraph *graph;
    GArray *loops;       /* Each NestedLoop is followed by those inside it. */
    uint32_t *innermost; /* Each node has its loop, or PROFILE_NONE. */
} LoopNest;

LoopNest *loop_nest_new(const WeightedGraph *graph);
void loop_nest_free(LoopNest *nest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LoopNest, loop_nest_free)

/* Returns the strongly connected components that have a cycle, each as a GArray of its nodes
 * (uint32_t). Only the graph's `node_count`, `edges` and `first` matter. */
GPtrArray *loop_nest_find_components(const WeightedGraph *graph);

/* Returns how often control went from a node to one of the loop's. */
uint64_t loop_nest_staying(const LoopNest *nest, uint32_t loop, uint32_t node);

static inline NestedLoop *loop_nest_at(const LoopNest *nest, uint32_t loop)
{
    return &g_array_index(nest->loops, NestedLoop, loop);
}

static inline bool loop_nest_contains(const LoopNest *nest, uint32_t loop, uint32_t node)
{
    return nest->innermost[node] >= loop && nest->innermost[node] < loop_nest_at(nest, loop)->end;
}
