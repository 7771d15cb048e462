/* The control-flow graph of a host, with a node for each instruction, as its file has them.
 * Addresses are the file's own. */
#pragma once

#include "driver/decode/decoder.h"
#include "driver/program/inlining/marked_copy.h"
#include "driver/symbols/inlined/host_function.h"

enum { NODE_NONE = INT32_MAX };

typedef struct {
    uint64_t address;
    uint64_t target; /* of a direct branch, jump or call, else 0 */
    uint8_t length;
    DecodeMode mode;
    Flow flow;
    InstructionClass class;
    Operation operation; /* its first; without any, the count is 0 */
    bool is_arithmetic;  /* that is a floating-point one, a multiplication or a division */
    /* It is arithmetic, decides, calls or accesses the program's data. Compilers do not run such an
     * instruction ahead of its turn, or share it between unrelated statements. */
    bool is_work;
    bool stores;
    uint16_t data_size; /* the bytes of the program's data that it accesses, or 0 */
    bool branches;      /* it decides where to go on */
    bool goes_on;       /* the next instruction may follow it */
    bool has_position;  /* the line table has a position that is meant for this instruction */
    const LineRow *row; /* the one that covers it, or NULL */
    const MarkedCopy *copy;
    const MarkedCopy *possible_owner; /* a copy that it may belong to instead, or NULL */
    uint32_t rank; /* its place in reverse postorder, in which only a loop's edges lead backwards */
} FlowNode;

typedef struct {
    uint32_t from, to;
} FlowEdge;

typedef struct {
    uint32_t *starts; /* by node, and one more: where its neighbours begin in `nodes` */
    uint32_t *nodes;
} Adjacency;

typedef struct {
    Binary *binary;
    Decoder *decoder;
    GArray *array;   /* holds `nodes` */
    FlowNode *nodes; /* by address */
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

/* An element for each node, all zero. The caller frees it. */
void *flow_graph_array(const FlowGraph *graph, size_t element_size);
/* The node that starts at `address`, or NODE_NONE. */
uint32_t flow_graph_find(const FlowGraph *graph, uint64_t address);
void flow_graph_decode_at(const FlowGraph *graph, uint64_t address, DecodeMode mode,
                          Instruction *instruction);
void flow_graph_decode(const FlowGraph *graph, uint32_t node, Instruction *instruction);

/* Finds the strongly connected components that are left without the nodes for which `is_removed`
 * is true. Returns, by node, the least rank in its component. The caller frees the array. */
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
