/* The graph as the replay builds it. It still has the nodes that turn out to be of no use. Here 0
 * stands for no node, and for no kind. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/lifted_code.h"
#include "reports/profile/graph/data_graph.h"

typedef enum __attribute__((packed)) {
    FORM_OPERATION,
    FORM_HELPER, /* A call of a helper function does the operation. */
    FORM_LOAD,
    FORM_STORE,
    FORM_JOIN,
    FORM_CALL,
    FORM_TURN,
    FORM_EXIT,
} NodeForm;

typedef enum __attribute__((packed)) {
    GROUP_NONE,
    GROUP_SUM,
    GROUP_AND,
    GROUP_OR,
    GROUP_XOR,
    GROUP_MIN,
    GROUP_MAX,
} OperationGroup;

/* What tells the kinds of one instruction apart. It has no padding. */
typedef struct {
    NodeForm form;
    uint8_t operation, type; /* OperationKind, OperandType */
    OperationGroup group;
    bool is_fused, is_fixed;
    /* No byte of the result depends on a higher byte of an input, as in a sum. */
    bool is_truncatable;
    uint8_t bytes; /* This is the size of an access. */
    uint32_t memory;
} KindKey;

typedef struct {
    KindKey key;
    uint32_t next;
    LiftedSite *site;      /* This is NULL for a join and for a call. */
    const char *op, *type; /* Only a helper's kind has these. */
    /* An integer operation needs no more bytes than its widest input has, where that tells, nor
     * than are ever used of its result. */
    uint8_t input_bytes, used_bytes;
    bool is_index_arithmetic;
    bool is_compilers_table; /* A load reads such a table, as of a switch's targets. */
    uint64_t count;          /* Pruning leaves this many nodes of the kind. */
} NodeKind;

enum {
    NODE_ROOT = 1 << 0,    /* It is on the data path, whether or not another node needs it. */
    NODE_USED = 1 << 1,    /* An operation or access reads it, or a select has discarded it. */
    NODE_LANE = 1 << 2,    /* It is one lane of a vector instruction. */
    NODE_TEST = 1 << 3,    /* Its value is the outcome of comparisons. */
    NODE_ZERO = 1 << 4,    /* It is a zero that a test chose. */
    NODE_UNSPLIT = 1 << 5, /* It is a load whose elements get nodes only as they are used. */
    NODE_PARAMETER =
        1 << 6, /* It is an argument, or a load from a fixed address that no call wrote. */
    NODE_FROM_CONSTANT = 1 << 7, /* It may begin a reduction, as a sum with 0 does. */
    /* It is an unsigned product of 32-bit lanes with 64 bits, or a sum of two such. */
    NODE_WIDE_PRODUCT = 1 << 8,
    NODE_OF_SIGN = 1 << 9, /* In each of those products, one factor only extends a sign. */
    NODE_CHOSEN_CONSTANT = 1 << 10,
    NODE_OR_ZERO = 1 << 11,   /* A select chose it instead of zero. */
    NODE_NEGATION = 1 << 12,  /* It inverts the top bit of its input, or subtracts that from 0. */
    NODE_NEGATED = 1 << 13,   /* It is a product of floats whose sign is still to be inverted. */
    NODE_SATURATED = 1 << 14, /* It is its first input, within limits. */
    /* Pruning sets the rest. */
    NODE_LIVE = 1 << 15,
    NODE_SHARED = 1 << 16,   /* Several live nodes need it. */
    NODE_SUBTOTAL = 1 << 17, /* It is a sum, or a choice of one, that only one node needs. */
};

/* The replay says where a value went, and index_arithmetic.c carries that back and forth. */
enum {
    USED_IN_ADDRESS = 1 << 0, /* This includes all other use by an instruction that is not data. */
    USED_IN_BOUND = 1 << 1,   /* A counter was tested against it, or started from it. */
    USED_IN_WORK = 1 << 2,    /* It went into a test, or into more than the scaling of an index. */
    USED_IN_RESULT = 1 << 3,  /* It was stored or returned, or went into floating point. */
    MADE_OF_BOUNDS = 1 << 4,  /* It comes from nothing but bounds, arguments and counters. */
    HAS_BOUND = 1 << 5,       /* A bound that was loaded is among those. */
    FROM_STATE = 1 << 6,      /* It tests a state machine's state, or such a test chose it. */
};

typedef struct {
    uint32_t flags : 18;
    uint32_t size : 8; /* The result has this many bytes. */
    /* Each input has two bits here: the base-2 logarithm of how many of its bytes are read. */
    uint32_t reads : 6;
    /* An unsplit load has the index of its first entry in Nodes.elements, or 0. A shift by a
     * constant has its count, which is negated if to the right. Pruning has its own uses for this.
     */
    uint32_t extra;
} NodeFacts;

/* A node, and how many of its low bytes are read. */
typedef struct {
    uint32_t node, bytes;
} NodeInput;

typedef struct {
    GraphNode *all;
    NodeFacts *facts;
    uint8_t *uses;
    uint32_t count;
    uint32_t operations;
    GArray *kinds;    /* NodeKind */
    GArray *elements; /* For each byte of some loads, the element (uint32_t) that begins there. */
} Nodes;

enum { KIND_OF_JOINS = 1, KIND_OF_CALLS };

Nodes nodes_make(void);
void nodes_clear(Nodes *nodes);

/* There is always room for the nodes of one more basic block. */
bool nodes_are_full(const Nodes *nodes);

uint32_t nodes_find_kind(Nodes *nodes, LiftedSite *site, const KindKey *key);

static inline NodeKind *nodes_kind_at(const Nodes *nodes, uint32_t kind)
{
    return &g_array_index(nodes->kinds, NodeKind, kind);
}

static inline NodeKind *nodes_kind(const Nodes *nodes, uint32_t node)
{
    return nodes_kind_at(nodes, nodes->all[node].kind);
}

static inline bool nodes_have(const Nodes *nodes, uint32_t node, uint32_t flags)
{
    return nodes->facts[node].flags & flags;
}

static inline void nodes_mark(Nodes *nodes, uint32_t node, uint32_t flags)
{
    nodes->facts[node].flags |= node >= FIRST_NODE ? flags : 0;
}

/* Inputs that are no nodes are left out. */
uint32_t nodes_add(Nodes *nodes, uint32_t kind, uint32_t size, const NodeInput *inputs,
                   uint32_t count);

/* Returns a node that waits for both, either of which may be 0. */
uint32_t nodes_join(Nodes *nodes, uint32_t a, uint32_t b);

static inline NodeInput whole_input(uint32_t node)
{
    return (NodeInput){node, UINT8_MAX};
}
