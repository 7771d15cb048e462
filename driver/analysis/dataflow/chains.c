#include "driver/analysis/dataflow/chains.h"

#include "driver/util/array_slot.h"

#include <string.h>

enum { UNSEEN, ON_CHAIN, FORK };

Chains chains_make(void)
{
    Chains chains = {.links = g_new(Link, 1 + CHAINS_YOUNG),
                     .count = 1,
                     .capacity = 1 + CHAINS_YOUNG,
                     .old = 1,
                     .old_limit = CHAINS_YOUNG / 8,
                     .marks = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                     .kept = g_array_new(FALSE, FALSE, sizeof(Link)),
                     .shares = g_array_new(FALSE, TRUE, sizeof(Share))};
    chains.links[0] = (Link){0};
    return chains;
}

void chains_clear(Chains *chains)
{
    g_free(chains->links);
    g_array_unref(chains->marks);
    g_array_unref(chains->kept);
    g_array_unref(chains->shares);
}

/* Of a link that is not old. */
static inline uint32_t *mark_of(const Chains *chains, uint32_t link)
{
    return &g_array_index(chains->marks, uint32_t, link - chains->old);
}

static void mark(Chains *chains, uint32_t link)
{
    for (uint32_t fresh = FORK; link >= chains->old; fresh = ON_CHAIN) {
        uint32_t *mark = mark_of(chains, link);
        if (*mark != UNSEEN) {
            *mark = FORK;
            return;
        }
        *mark = fresh;
        link = chains->links[link].parent;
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

void chains_keep(Chains *chains, uint32_t *link)
{
    if (*link < chains->old)
        return;
    if (chains_length(chains, *link) <= chains_length(chains, chains->floor))
        *link = 0;
    mark(chains, *link);
}

/* Adds one link to its site's share, and tells whether that is the first. */
static bool add_share(GArray *shares, const Link *links, const Link *link)
{
    Share *share = ARRAY_SLOT(shares, Share, link->site);
    share->length += link->length - links[link->parent].length;
    share->count += link->count;
    return share->count == link->count;
}

/* A fork's mark becomes its new place, which is told from ON_CHAIN by adding FORK. */
void chains_forward(Chains *chains, uint32_t *link)
{
    if (*link >= chains->old)
        *link = *mark_of(chains, *link) - FORK;
}

/* Parents come before their children, so each stretch finds the fork above it moved already. */
void chains_compact(Chains *chains)
{
    const Link *links = chains->links;
    const uint32_t old = chains->old;
    Link *kept = (Link *)(void *)g_array_set_size(chains->kept, chains->count - old + 1)->data;
    uint32_t count = 0;
    for (uint32_t end = old; end < chains->count; end++) {
        if (*mark_of(chains, end) != FORK)
            continue;
        const uint32_t first = count;
        uint32_t parent = end;
        do {
            if (add_share(chains->shares, links, &links[parent]))
                kept[count++].site = links[parent].site;
            parent = links[parent].parent;
        } while (parent >= old && *mark_of(chains, parent) == ON_CHAIN);
        uint64_t length = links[parent].length;
        chains_forward(chains, &parent);
        for (uint32_t i = first; i < count; parent = old + i++) {
            Share *share = &g_array_index(chains->shares, Share, kept[i].site);
            length += share->length;
            kept[i] = (Link){parent, kept[i].site, share->count, length};
            *share = (Share){0};
        }
        *mark_of(chains, end) = parent + FORK;
    }
    memcpy(chains->links + old, kept, count * sizeof *kept);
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
        chains->links = g_renew(Link, chains->links, chains->capacity);
    }
}

GArray *chains_describe(const Chains *chains)
{
    GArray *shares = g_array_new(FALSE, TRUE, sizeof(Share));
    for (uint32_t at = chains->longest; at != 0; at = chains->links[at].parent)
        add_share(shares, chains->links, &chains->links[at]);
    return shares;
}
