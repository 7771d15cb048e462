/* The edges of the call graph, with their counts and inclusive costs. */
#pragma once

#include "driver/record/profile_builder.h"
#include "driver/util/slabs.h"

/* An edge of the call graph: a call from a site to a routine, or the start of a region if `from` is
 * NULL. An edge with `to` is an indirect jump instead. */
typedef struct {
    const Site *from, *to;
    Routine *routine;
    uint32_t routine_id;
    uint64_t count;
    uint64_t calls; /* This is `count` without the transfers between the parts of one function. */
    Cost inclusive;
    /* The inclusive counters. They are kept apart, as the analyses' thread adds to them. */
    Counters *counters;
} CallEdge;

typedef struct {
    uint64_t key; /* This is 0 in an empty slot. */
    CallEdge *edge;
} EdgeSlot;

typedef struct {
    GHashTable *all;
    /* The edges in the order in which they were first taken, which is the same in every run. */
    GPtrArray *in_order;
    Slabs counters;
    /* An open-addressed table that finds an edge from ids alone. It is at most half full. */
    EdgeSlot *slots;
    uint32_t slot_bits, slots_used;
} CallEdges;

CallEdges call_edges_make(void);
void call_edges_clear(CallEdges *edges);
/* Writes inclusive costs, call edges and indirect jumps. Instructions must have their rows. */
void call_edges_write(const CallEdges *edges, ProfileBuilder *builder);

/* The slow path of call_edges_find(), for a key that has no slot yet. */
CallEdge *call_edges_add(CallEdges *edges, uint64_t key, const BasicBlock *from,
                         const BasicBlock *to, Routine *routine);

static inline EdgeSlot *call_edges_find_slot(const CallEdges *edges, uint64_t key)
{
    uint64_t index = key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - edges->slot_bits);
    while (G_UNLIKELY(edges->slots[index].key != key) && edges->slots[index].key != 0)
        index = (index + 1) & ((UINT64_C(1) << edges->slot_bits) - 1);
    return &edges->slots[index];
}

/* Returns the edge of a call of `routine`, or with `to` of an indirect jump. */
static inline CallEdge *call_edges_find(CallEdges *edges, const BasicBlock *from,
                                        const BasicBlock *to, Routine *routine)
{
    const uint64_t source = from ? from->id + UINT64_C(2) : 1;
    const uint64_t key = source << 32 | (to ? 2 * to->id + 1 : 2 * routine->id);
    CallEdge *edge = call_edges_find_slot(edges, key)->edge;
    if (G_UNLIKELY(!edge))
        edge = call_edges_add(edges, key, from, to, routine);
    return edge;
}
