#include "driver/analysis/dataflow/dependence_chains.h"

#include "driver/util/array_slot.h"

#include <string.h>

enum { UNSEEN, ON_CHAIN, FORK };

Chains chains_make(void)
{
    Chains chains = {.nodes = g_new(ChainNode, 1 + CHAINS_YOUNG),
                     .count = 1,
                     .capacity = 1 + CHAINS_YOUNG,
                     .old = 1,
                     .old_limit = CHAINS_YOUNG / 8,
                     .marks = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                     .kept = g_array_new(FALSE, FALSE, sizeof(ChainNode)),
                     .contributions = g_array_new(FALSE, TRUE, sizeof(PathContribution))};
    chains.nodes[0] = (ChainNode){0};
    return chains;
}

void chains_clear(Chains *chains)
{
    g_free(chains->nodes);
    g_array_unref(chains->marks);
    g_array_unref(chains->kept);
    g_array_unref(chains->contributions);
}

/* Returns the mark of a node, which must not be old. */
static inline uint32_t *mark_of(const Chains *chains, uint32_t node)
{
    return &g_array_index(chains->marks, uint32_t, node - chains->old);
}

static void mark(Chains *chains, uint32_t node)
{
    for (uint32_t fresh = FORK; node >= chains->old; fresh = ON_CHAIN) {
        uint32_t *mark = mark_of(chains, node);
        if (*mark != UNSEEN) {
            *mark = FORK;
            return;
        }
        *mark = fresh;
        node = chains->nodes[node].parent;
    }
}

void chains_begin_collection(Chains *chains, bool whole)
{
    if (whole)
        chains->old = 1;
    const uint32_t count = chains->count - chains->old;
    memset(g_array_set_size(chains->marks, count + 1)->data, 0, count * sizeof(uint32_t));
    mark(chains, chains->floor);
    mark(chains, chains->longest);
}

void chains_keep(Chains *chains, uint32_t *node)
{
    if (*node < chains->old)
        return;
    if (chains_length(chains, *node) <= chains_length(chains, chains->floor))
        *node = 0;
    mark(chains, *node);
}

/* Adds one node to its site's contribution, and returns whether it is the site's first. */
static bool add_contribution(GArray *contributions, const ChainNode *nodes, const ChainNode *node)
{
    PathContribution *contribution = ARRAY_SLOT(contributions, PathContribution, node->site);
    contribution->length += node->length - nodes[node->parent].length;
    contribution->count += node->count;
    return contribution->count == node->count;
}

/* Compaction replaces a fork's mark by its new index plus FORK, so that it cannot be taken for
 * ON_CHAIN. */
void chains_forward(Chains *chains, uint32_t *node)
{
    if (*node >= chains->old)
        *node = *mark_of(chains, *node) - FORK;
}

/* Parents come before their children, so the fork above each stretch of nodes has already moved. */
void chains_compact(Chains *chains)
{
    const ChainNode *nodes = chains->nodes;
    const uint32_t old = chains->old;
    ChainNode *kept =
        (ChainNode *)(void *)g_array_set_size(chains->kept, chains->count - old + 1)->data;
    uint32_t count = 0;
    for (uint32_t end = old; end < chains->count; end++) {
        if (*mark_of(chains, end) != FORK)
            continue;
        const uint32_t first = count;
        uint32_t parent = end;
        do {
            if (add_contribution(chains->contributions, nodes, &nodes[parent]))
                kept[count++].site = nodes[parent].site;
            parent = nodes[parent].parent;
        } while (parent >= old && *mark_of(chains, parent) == ON_CHAIN);
        uint64_t length = nodes[parent].length;
        chains_forward(chains, &parent);
        for (uint32_t i = first; i < count; parent = old + i++) {
            PathContribution *contribution =
                &g_array_index(chains->contributions, PathContribution, kept[i].site);
            length += contribution->length;
            kept[i] = (ChainNode){parent, kept[i].site, contribution->count, length};
            *contribution = (PathContribution){0};
        }
        *mark_of(chains, end) = parent + FORK;
    }
    memcpy(chains->nodes + old, kept, count * sizeof *kept);
    chains->count = old + count;
}

void chains_end_collection(Chains *chains, bool whole, uint64_t values)
{
    chains_forward(chains, &chains->floor);
    chains_forward(chains, &chains->longest);
    chains->old = chains->count;
    if (chains->count > UINT32_MAX / 4)
        g_error("the dataflow has more values than can be followed");
    if (whole)
        chains->old_limit =
            2 * chains->count + (uint32_t)CLAMP(values / 4, CHAINS_YOUNG / 8, UINT32_MAX / 4);
    if (chains->count + CHAINS_YOUNG > chains->capacity) {
        chains->capacity = chains->count + chains->count / 2 + CHAINS_YOUNG;
        chains->nodes = g_renew(ChainNode, chains->nodes, chains->capacity);
    }
}

GArray *chains_describe(const Chains *chains)
{
    GArray *contributions = g_array_new(FALSE, TRUE, sizeof(PathContribution));
    for (uint32_t at = chains->longest; at != 0; at = chains->nodes[at].parent)
        add_contribution(contributions, chains->nodes, &chains->nodes[at]);
    return contributions;
}
