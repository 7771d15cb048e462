/* Records which instructions take their values from which, and what those values are used for.
 *
 * A value's "source" is the operation that computed it, or the load that brought it from memory
 * other than a local variable. Moves and the stack pass a source on unchanged, so the graph of
 * sources is much the same whatever the compiler kept in registers. Source 0 stands for constants
 * and arguments. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    USE_ADDRESS = 1,
    USE_BRANCH = 2,
    USE_OUTPUT = 4,      /* The value was stored outside the region's frames, or returned. */
    USE_VARYING = 8,     /* The source is a load that had several addresses in one call. */
    USE_TARGET = 16,     /* The value was the target of an indirect jump or call. */
    USE_LOADED = 32,     /* The source is a load that gave a value. */
    USE_IN_LIBRARY = 64, /* The source's instruction is in a library of the system. */
    USE_AS_STATE = 128,  /* The source looks like a counter's step, but input data decides on it. */
} SourceUse;

/* The operand number of an edge by which a value comes from memory. */
enum { OPERAND_MEMORY = 15 };

typedef struct {
    uint32_t operations; /* A bit for each OperationKind. */
    bool is_float;
    bool has_one_input; /* So a sum adds a constant. */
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

/* These take the next member of `edges`, and of `tests` or `addresses`. They return false at the
 * end. */
bool graph_next_edge(GHashTableIter *iterator, uint32_t *from, uint32_t *to, uint32_t *operand);
bool graph_next_pair(GHashTableIter *iterator, uint32_t *used, uint32_t *user);
