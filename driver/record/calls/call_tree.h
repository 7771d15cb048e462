/* The calling context tree: the costs of each function by the chain of calls that led to it.
 *
 * Two rules bound it. From MAX_EXACT_DEPTH on, a call of a function that is already in the chain
 * goes back to that context. And when the tree is full, the contexts with the least cost are summed
 * into one for each parent. Neither loses any cost. */
#pragma once

#include "driver/record/profile_builder.h"
#include "driver/util/id_table.h"

enum { MAX_EXACT_DEPTH = 128, MAX_CONTEXTS = 500000, MAX_SAVED_CONTEXTS = 100000 };

/* This is the index of a context that stands above those in which regions begin. */
enum { ROOT_CONTEXT = 0 };

/* It is one cache line. */
typedef struct {
    /* While a frame of it is open, this lacks that frame's cost, and may wrap below 0. */
    ContextCost self;
    uint64_t calls;
    Routine *routine; /* This is NULL in the root, and in a sum of pruned contexts. */
    uint32_t parent, depth;
    uint32_t last_child; /* The child that was looked up last. */
    uint32_t next;       /* The next context in its bucket, or 0. */
} Context;

typedef struct {
    Context *all; /* A parent comes before its children. */
    uint32_t *buckets;
    uint32_t count, limit, bucket_bits;
    IdTable all_memory, bucket_memory;
} CallTree;

CallTree call_tree_make(void);
void call_tree_clear(CallTree *tree);

uint32_t call_tree_search(CallTree *tree, uint32_t parent, Routine *routine);

/* Returns the context of a call that is made in `parent`. */
static inline uint32_t call_tree_child(CallTree *tree, uint32_t parent, Routine *routine)
{
    const uint32_t last = tree->all[parent].last_child;
    return tree->all[last].routine == routine ? last : call_tree_search(tree, parent, routine);
}

/* Moves the cost of a frame that has ended from its caller's context to its own. */
static inline void call_tree_charge(const CallTree *tree, uint32_t context, uint32_t caller,
                                    const Cost *now, const Cost *at_entry)
{
    const ContextCost cost = {
        now->instructions - at_entry->instructions, now->traffic.loads - at_entry->traffic.loads,
        now->traffic.stores - at_entry->traffic.stores, now->flops - at_entry->flops};
    context_cost_add(&tree->all[context].self, &cost);
    context_cost_add(&tree->all[caller].self,
                     &(ContextCost){-cost.instructions, -cost.loads, -cost.stores, -cost.flops});
}

static inline bool call_tree_is_full(const CallTree *tree)
{
    return tree->count >= tree->limit;
}

/* Makes room. `open` points to the context of each frame that is open (uint32_t *). Those are kept,
 * and renumbered. */
void call_tree_prune(CallTree *tree, const GPtrArray *open);
/* No frame may be open. */
void call_tree_write(CallTree *tree, ProfileBuilder *builder);
