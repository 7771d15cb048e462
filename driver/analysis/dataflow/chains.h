/* For every value in the program, the longest chain of dependences that leads to it.
 *
 * The chains form a tree, with a node for each instruction executed. Now and then the nodes that no
 * value leads back to are dropped, and those between two forks are summed by instruction. So its
 * size follows the number of values, and a chain still tells how often each instruction is on it.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The nodes between two collections, which fit in the real cache. */
enum { CHAINS_YOUNG = 1 << 13 };

/* Node 0 is the root, with length 0. */
typedef struct {
    uint32_t parent, site;
    uint64_t count;  /* executions that it stands for */
    uint64_t length; /* from the root */
} ChainNode;

typedef struct {
    ChainNode *nodes;
    uint32_t count, capacity;
    uint32_t old;       /* the nodes below this have been through a collection */
    uint32_t old_limit; /* and when they reach this, all are collected again */
    uint32_t floor;     /* the end of the calls so far, where whatever depends on nothing starts */
    uint32_t longest;   /* of all */
    /* For collections, and kept between them, since fresh pages are slow. */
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

/* There must be room. */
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

/* A collection: begin it, keep each node that a value has, compact, replace each of those nodes by
 * its forwarding, and end it. Unless it is `whole`, values that have not changed since the last one
 * need no visit. A whole one takes time for each of the `values`, and so puts off the next. */
void chains_begin_collection(Chains *chains, bool whole);
void chains_keep(Chains *chains, uint32_t *node);
void chains_compact(Chains *chains);
void chains_forward(Chains *chains, uint32_t *node);
void chains_end_collection(Chains *chains, bool whole, uint64_t values);

typedef struct {
    uint64_t count, length;
} PathContribution;

/* What each site adds to the longest chain: an array of PathContribution by site id, which the
 * caller frees.
 */
GArray *chains_describe(const Chains *chains);
