/* Keeps, for every value in the program, the longest chain of dependences that leads to it.
 *
 * The chains form a tree, with a node for each instruction executed. A generational collector drops
 * the nodes that no value leads back to, and sums the nodes between two forks by instruction. So
 * the tree's size follows the number of values, and a chain still tells how often each instruction
 * is on it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The most nodes that are made between two collections. This many fit in the real cache. */
enum { CHAINS_YOUNG = 1 << 13 };

/* A node of the tree. Node 0 is the root, with length 0. */
typedef struct {
    uint32_t parent, site;
    uint64_t count;  /* The number of executions that the node stands for. */
    uint64_t length; /* The length of the chain from the root. */
} ChainNode;

typedef struct {
    ChainNode *nodes;
    uint32_t count, capacity;
    uint32_t old;       /* The nodes below this index have been through a collection. */
    uint32_t old_limit; /* When `old` reaches this, the next collection is a whole one. */
    /* The node at which the earlier calls end. An instruction that depends on nothing starts
     * there. */
    uint32_t floor;
    uint32_t longest; /* The node at the end of the longest chain. */
    /* Scratch space for collections. It is kept between them, since fresh pages are slow. */
    GArray *marks, *kept, *contributions;
} Chains;

Chains chains_make(void);
void chains_clear(Chains *chains);

static inline uint64_t chains_length(const Chains *chains, uint32_t node)
{
    return chains->nodes[node].length;
}

static inline uint32_t chains_longer(const Chains *chains, uint32_t a, uint32_t b)
{
    return chains_length(chains, b) > chains_length(chains, a) ? b : a;
}

/* Adds a node after `parent`, and returns it. The caller must have checked chains_have_room(). */
static inline uint32_t chains_extend(Chains *chains, uint32_t parent, uint32_t site,
                                     uint64_t weight)
{
    const uint32_t node = chains->count++;
    chains->nodes[node] = (ChainNode){parent, site, 1, chains_length(chains, parent) + weight};
    chains->longest = chains_longer(chains, chains->longest, node);
    return node;
}

static inline bool chains_have_room(const Chains *chains, uint32_t nodes)
{
    return chains->count + nodes <= chains->old + CHAINS_YOUNG;
}

/* To collect, call these in order, with chains_keep() and chains_forward() once for each node that
 * a value holds. Unless the collection is `whole`, values that have not changed since the last one
 * need no visit. A whole collection takes time for each of the `values`, so the more there are, the
 * later the next one comes. */
void chains_begin_collection(Chains *chains, bool whole);
void chains_keep(Chains *chains, uint32_t *node);
void chains_compact(Chains *chains);
void chains_forward(Chains *chains, uint32_t *node);
void chains_end_collection(Chains *chains, bool whole, uint64_t values);

typedef struct {
    uint64_t count, length;
} PathContribution;

/* Returns what each site adds to the longest chain, as an array of PathContribution by site id. The
 * caller frees it. */
GArray *chains_describe(const Chains *chains);
