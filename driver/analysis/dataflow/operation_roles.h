/* Decides whether each instruction's operations serve data, addresses or loop control, from where
 * their results went.
 *
 * A value's "source" is the operation that computed it, or the load that brought it from memory
 * other than a local variable. Moves and the stack pass a source on unchanged, so the graph of
 * sources is much the same whatever the compiler kept in registers. Source 0 stands for constants
 * and arguments. */
#pragma once

#include "driver/analysis/dataflow/loop_facts.h"
#include "driver/program/code.h"

typedef enum {
    USE_ADDRESS = 1,
    USE_BRANCH = 2,
    USE_OUTPUT = 4,      /* The value was stored outside the region's frames, or returned. */
    USE_VARYING = 8,     /* The source is a load that had several addresses in one call. */
    USE_TARGET = 16,     /* The value was the target of an indirect jump or call. */
    USE_LOADED = 32,     /* The source is a load that gave a value. */
    USE_IN_LIBRARY = 64, /* The source's instruction is in a library of the system. */
} SourceUse;

/* The operand number of an edge by which a value comes from memory. */
enum { OPERAND_MEMORY = 15 };

typedef struct {
    uint32_t operations; /* A bit for each OperationKind. */
    bool is_float;
} SourceKinds;

typedef struct {
    GArray *uses;  /* The SourceUse bits (uint8_t) of each source. */
    GArray *kinds; /* The SourceKinds of each source. */
    GHashTable *edges;
    GHashTable *tests;     /* This is the set of pairs that graph_add_test() was given. */
    GHashTable *addresses; /* This is the same for graph_add_address(). */
} SourceGraph;

SourceGraph graph_make(void);
void graph_clear(SourceGraph *graph);

/* Adds a source and returns its number, which is one more than the last one's. */
uint32_t graph_add_source(SourceGraph *graph, SourceKinds kinds);

/* `use` has SourceUse bits. */
static inline void graph_use(SourceGraph *graph, uint32_t source, uint8_t use)
{
    uint8_t *uses = &g_array_index(graph->uses, uint8_t, source);
    if (G_UNLIKELY((*uses & use) != use))
        *uses |= use;
}

void graph_add_edge(SourceGraph *graph, uint32_t from, uint32_t to, uint32_t operand);

/* Notes that the instruction whose source is `branch` decided on a value from `tested`. */
void graph_add_test(SourceGraph *graph, uint32_t tested, uint32_t branch);

/* Notes that the instruction whose source is `access` had a part of its address from `part`. */
void graph_add_address(SourceGraph *graph, uint32_t part, uint32_t access);

typedef enum { FOR_CONTROL, FOR_ADDRESS, FOR_DATA } OperationRole;

typedef struct {
    OperationRole role;
    bool is_recurrent; /* Its result comes back to it as an input, and not by way of an array. */
    bool decides;      /* Its result is data, and decided where control went. */
    bool changes;      /* Its result is made from a counter, a recurrence or input data. */
    bool is_indexed;   /* It accesses memory at an address that changes in that way. */
    bool branches_on_data; /* It is a branch, and what it tested `decides`. */
} SourceRole;

/* Returns an array with the role of each source. The caller frees it. */
SourceRole *graph_find_roles(SourceGraph *graph, const LoopFacts *loops);
