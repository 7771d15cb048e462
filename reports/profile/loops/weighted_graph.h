/* The control flow of the code that ran, with how often each edge was taken. A call leads to the
 * instruction after it, so each function is a graph of its own. */
#pragma once

#include "reports/profile/profile.h"

typedef struct {
    uint32_t from, to;
    uint64_t count;
} WeightedEdge;

/* The first nodes are the profile's instructions. Each further one is a dispatch node, which joins
 * the copies that a compiler made of one indirect jump, as of an interpreter's `goto *next`. */
typedef struct {
    const Profile *profile;
    uint32_t node_count;
    GArray *edges;   /* Each is a WeightedEdge, in order of `from`. */
    uint32_t *first; /* The edges that leave node N are those from first[N] up to first[N + 1]. */
    uint64_t *arrivals; /* This is how often each node was reached, by an edge or by a call. */
} WeightedGraph;

/* The profile must have PART_CALLS. */
WeightedGraph *weighted_graph_new(const Profile *profile);
void weighted_graph_free(WeightedGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeightedGraph, weighted_graph_free)

static inline const WeightedEdge *weighted_graph_begin(const WeightedGraph *graph, uint32_t node)
{
    return &g_array_index(graph->edges, WeightedEdge, graph->first[node]);
}

static inline const WeightedEdge *weighted_graph_end(const WeightedGraph *graph, uint32_t node)
{
    return weighted_graph_begin(graph, node + 1);
}

/* Returns NULL for a dispatch node. */
static inline const ProfileInstruction *weighted_graph_instruction(const WeightedGraph *graph,
                                                                   uint32_t node)
{
    const GArray *instructions = graph->profile->instructions;
    return node < instructions->len ? &g_array_index(instructions, ProfileInstruction, node) : NULL;
}
