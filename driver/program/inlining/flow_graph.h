/* The control-flow graph of a host, with a node for each instruction. Addresses are the file's
 * own. */
#pragma once

#include "driver/decode/decoder.h"
#include "driver/program/inlining/marked_copy.h"
#include "driver/symbols/inlined/host_function.h"

enum { NODE_NONE = INT32_MAX };

typedef struct {
    uint64_t address;
    uint64_t target; /* This is 0 except for a direct branch, jump or call. */
    uint8_t length;
    DecodeMode mode;
    Flow flow;
    InstructionClass class;
    Operation operation; /* This is the first operation. Its count is 0 if there is none. */
    bool is_arithmetic; /* The operation is a floating-point one, a multiplication or a division. */
    /* "Work" is arithmetic, a decision, a call, or an access of the program's data. Compilers
     * neither run such an instruction ahead of its turn nor share it between unrelated
     * statements. */
    bool is_work;
    bool stores;
    uint16_t data_size; /* The instruction accesses this many bytes of the program's data. */
    bool branches;      /* The instruction decides where control goes. */
    bool goes_on;       /* Control may fall through to the next instruction. */
    bool has_position;  /* The line table has a position that is meant for this instruction. */
    const LineRow *row; /* This row covers the instruction, or is NULL. */
    const MarkedCopy *copy;
    /* The instruction may belong to this copy instead, unless it is NULL. */
    const MarkedCopy *possible_owner;
    /* This is the node's index in reverse postorder, in which only the back edges of loops lead
     * backwards. */
    uint32_t rank;
} FlowNode;

typedef struct {
    uint32_t from, to;
} FlowEdge;

typedef struct {
    uint32_t *starts; /* Node n's neighbours are nodes[starts[n]] up to nodes[starts[n + 1]]. */
    uint32_t *nodes;
} Adjacency;

typedef struct {
    Binary *binary;
    Decoder *decoder;
    GArray *array;   /* This array holds `nodes`. */
    FlowNode *nodes; /* The nodes are sorted by address. */
    uint32_t count;
    bool is_from_llvm;
    Adjacency successors, predecessors;
} FlowGraph;

#define FOR_EACH_NEIGHBOUR(neighbour, adjacency, node)                                             \
    for (uint32_t neighbour##_at = (adjacency).starts[node], neighbour;                            \
         neighbour##_at < (adjacency).starts[(node) + 1] &&                                        \
         ((neighbour) = (adjacency).nodes[neighbour##_at], true);                                  \
         neighbour##_at++)

/* Sets the successors, predecessors and ranks of a graph that has its nodes. `edges` (FlowEdge) is
 * left in an unspecified state. */
void flow_graph_set_edges(FlowGraph *graph, GArray *edges, uint32_t entry);
void flow_graph_free(FlowGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FlowGraph, flow_graph_free)

/* Allocates a zeroed element for each node. The caller frees the array. */
void *flow_graph_array(const FlowGraph *graph, size_t element_size);
/* Returns the node that starts at `address`, or NODE_NONE. */
uint32_t flow_graph_find(const FlowGraph *graph, uint64_t address);
void flow_graph_decode_at(const FlowGraph *graph, uint64_t address, DecodeMode mode,
                          Instruction *instruction);
void flow_graph_decode(const FlowGraph *graph, uint32_t node, Instruction *instruction);

/* Finds the strongly connected components of the graph without the nodes for which `is_removed` is
 * true. Returns, for each node, the least rank in its component. The caller frees the array. */
uint32_t *flow_graph_components(const FlowGraph *graph, const bool *is_removed);

static inline uint32_t adjacency_count(const Adjacency *adjacency, uint32_t node)
{
    return adjacency->starts[node + 1] - adjacency->starts[node];
}

static inline bool flow_node_jumps_indirectly(const FlowNode *node)
{
    return node->flow == FLOW_JUMP && !node->target;
}

static inline bool flow_graph_falls(const FlowGraph *graph, uint32_t from, uint32_t to)
{
    const FlowNode *node = &graph->nodes[from];
    return node->goes_on && node->address + node->length == graph->nodes[to].address;
}

/* Tells whether the next node is in the same basic block. A call ends a block. */
static inline bool flow_graph_block_continues(const FlowGraph *graph, uint32_t node)
{
    return node + 1 < graph->count && graph->nodes[node].flow == FLOW_NEXT &&
           flow_graph_falls(graph, node, node + 1) &&
           adjacency_count(&graph->predecessors, node + 1) == 1;
}
