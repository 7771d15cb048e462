/* The loops of a host, as one of its copies sees them.
 *
 * A loop is the copy's own if it can go round without a decision of the host's: a conditional
 * branch or a call that the line table gives to code outside the copy. Any other that
 * holds work of the copy is a host loop, and each of its iterations makes new calls. */
#pragma once

#include "driver/program/inlining/flow_graph.h"

typedef struct {
    bool is_inside; /* it belongs to the copy, or to one in it */
    /* It is as good a sign of a call as the copy has: if possible, located and real work. */
    bool is_representative;
    bool is_in_own_loop;
    bool is_header; /* of a host loop */
    uint32_t rank;  /* the node's, but equal throughout each of the copy's own loops */
    uint32_t depth; /* how many host loops it lies in */
    uint32_t loop;  /* the header of the innermost of them, or NODE_NONE */
} LoopFacts;

typedef struct {
    const FlowGraph *graph;
    const MarkedCopy *copy;
    uint32_t deepest;  /* the greatest depth of any evidence */
    LoopFacts nodes[]; /* by node */
} CopyLoops;

/* The nodes must have their copies. The caller frees the result with g_free(). */
CopyLoops *copy_loops_find(const FlowGraph *graph, const MarkedCopy *copy);

static inline bool is_host_back_edge(const CopyLoops *loops, uint32_t from, uint32_t to)
{
    return loops->nodes[to].is_header && loops->nodes[to].rank < loops->nodes[from].rank;
}

static inline bool is_own_back_edge(const CopyLoops *loops, uint32_t from, uint32_t to)
{
    return loops->nodes[to].rank == loops->nodes[from].rank &&
           loops->graph->nodes[to].rank <= loops->graph->nodes[from].rank;
}
