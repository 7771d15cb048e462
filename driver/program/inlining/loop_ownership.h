/* Divides the loops of a host into those of one inlined copy and those around it.
 *
 * A loop is the copy's own if it can go round without a decision of the host: a conditional branch
 * or a call that the line table gives to code outside the copy, or a statement of the copy's
 * caller. Any other loop that holds work of the copy is a host loop, and each of its iterations
 * makes new calls. */
#pragma once

#include "driver/program/inlining/flow_graph.h"

typedef struct {
    bool is_inside; /* The node belongs to the copy, or to a copy within it. */
    /* No other node of the copy shows more surely that a call is running. The best nodes have a
     * position and do work. */
    bool is_representative;
    bool is_in_own_loop;
    bool begins_caller_statement; /* GCC marks a statement of the copy's caller at the node. */
    bool is_header;               /* The node is the header of a host loop. */
    /* This is the node's rank, made equal throughout each of the copy's own loops. */
    uint32_t rank;
    uint32_t depth; /* The node lies in this many host loops. */
    uint32_t loop;  /* This is the header of the innermost host loop, or NODE_NONE. */
} LoopFacts;

typedef struct {
    const FlowGraph *graph;
    const MarkedCopy *copy;
    uint32_t deepest;  /* This is the greatest depth of any representative node. */
    LoopFacts nodes[]; /* There is an element for each node of the graph. */
} CopyLoops;

/* copy_owners_assign() must have run on the graph. The caller frees the result with g_free(). */
CopyLoops *copy_loops_find(const FlowGraph *graph, const InlinedHost *host, const MarkedCopy *copy);

static inline bool is_host_back_edge(const CopyLoops *loops, uint32_t from, uint32_t to)
{
    return loops->nodes[to].is_header && loops->nodes[to].rank < loops->nodes[from].rank;
}

static inline bool is_own_back_edge(const CopyLoops *loops, uint32_t from, uint32_t to)
{
    return loops->nodes[to].rank == loops->nodes[from].rank &&
           loops->graph->nodes[to].rank <= loops->graph->nodes[from].rank;
}
