/* The graph of sources as linked nodes, with its cycles: which are counters, and which values vary.
 * The roles fill in the rest of each node. */
#pragma once

#include "driver/analysis/dataflow/source_graph.h"

typedef struct Edge {
    struct Node *from, *to;
    uint32_t operand;
    struct Edge *next_in, *next_out;
} Edge;

typedef struct Node {
    Edge *in, *out;
    uint32_t kinds; /* A bit for each OperationKind. */
    uint8_t uses;
    bool is_float, has_one_input;
    struct Node *cycle; /* The head of the node's strongly connected component. */
    bool is_visited, is_cyclic, is_counter, is_recurrent, varies, is_computed, changes;
    bool reaches_loop_test, is_decided_on, is_lane_index, tests_counter;
    uint64_t choices; /* For the head of a cycle, branches in loops tested the cycle this often. */
    bool reaches_address, reaches_branch, reaches_loop, reaches_output, ends_address, is_data;
} Node;

#define KIND(name) (1U << OPERATION_##name)

typedef struct {
    Node *nodes; /* Each source has one, by its number. */
    Edge *edges;
    GPtrArray *order; /* Each node comes after all that it leads to, cycles aside. */
} SourceCycles;

SourceCycles source_cycles_find(const SourceGraph *graph);
void source_cycles_clear(SourceCycles *cycles);

/* Returns a bit for each operand of the node that gets a value from the node's own cycle or,
 * without `is_own`, a value that varies. */
uint32_t operands_with(const Node *node, bool is_own);

/* Sets a flag, given by its offset in Node, in every node that leads to a node which has it. The
 * flag does not spread to or through the nodes for which `stops` is true. */
void spread_back(const GPtrArray *order, size_t flag, bool (*stops)(const Node *));
