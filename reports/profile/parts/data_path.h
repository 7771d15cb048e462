/* The parts of a profile that describe the data path as a circuit would have it: the operations by
 * lane and the memories, which can be summed, and the graph of one run. Each instruction's
 * operations on the data path are a member of ProfileInstruction. */
#pragma once

#include "reports/profile/parts/common.h"

/* A data object that the data path reads or writes. Local scalars and spills are registers, and
 * constants are wires, so neither is a memory. */
typedef struct {
    const char *area; /* This is the name of a ProfileArea. */
    /* No two memories of one run have the same name. It is what --ports takes. */
    const char *name;
    ProfileFrame frame; /* The variable was declared here, or the heap blocks were allocated. */
    uint64_t size;
    /* Each load and store is of one element, however wide the instruction's access was. */
    Traffic traffic;
} ProfileMemory;

typedef struct {
    GArray *memories; /* ProfileMemory */
    /* Only this many of the run's instructions were followed by lane. If that is not all of them,
     * the operations and the traffic of the others are scaled from theirs. */
    uint64_t followed;
} ProfileDataPath;

/* What all the nodes of one kind in the graph have in common. */
typedef struct {
    /* This is a kind of operation or a mathematical function, or one of these, which have no type:
     *
     *   "load", "store"   an access to one element of `memory` or, if there is none, to a register
     *                     in which one call passes a value on to the next
     *   "join"            no work: the result is there as soon as all inputs are
     *   "call"            a call of the chosen function begins
     *   "turn", "exit"    a turn begins, or the last one ends, of the loop whose header is
     *                     `instruction`
     *
     * Nodes of the last three kinds are markers. They have no inputs, and are the input of none. */
    const char *op, *type;
    uint32_t instruction; /* This may be PROFILE_NONE. */
    uint32_t memory;      /* This is PROFILE_NONE except for an access. */
    uint32_t bytes;       /* This is the size of an access's element, or PROFILE_NONE. */
    /* Operations of one type and one group, such as "sum" or "xor", give exactly the same result
     * in any order. The group is NULL for the others, and so for all of floating point. */
    const char *group;
    /* The product, or the sum that reads it, was half of a fused multiply-add. */
    bool is_fused;
    /* The access has one address throughout a call, so a register could hold its element. */
    bool is_fixed;
} ProfileNodeKind;

/* The data path of the first calls that one thread made, with a node for each operation on one
 * lane. graph/data_graph.h decodes it. */
typedef struct {
    GArray *kinds; /* ProfileNodeKind */
    const char *nodes;
    uint64_t calls;
    bool is_cut; /* The first call was past the limit, and the graph has only its beginning. */
} ProfileGraph;

extern const ProfilePart data_path_part, graph_part;
