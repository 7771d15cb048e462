#include "reports/exports/links.h"

#include "reports/profile/schema/order.h"

static Link *link_at(const GArray *links, uint32_t index)
{
    return &g_array_index(links, Link, index);
}

/* Its caller and callee. */
static void *pair_of(const Profile *profile, const Link *link)
{
    const uint64_t caller =
        g_array_index(profile->instructions, ProfileInstruction, link->from).function;
    return GSIZE_TO_POINTER(caller << 32 | link->function);
}

static void add_edges(GArray *links, const Profile *profile)
{
    for (uint32_t i = 0; i < profile->call_edges->len; i++) {
        const ProfileCall *edge = &g_array_index(profile->call_edges, ProfileCall, i);
        const Link link = {edge->from, edge->function,
                           edge->count - MIN(edge->count, edge->reentries),
                           events_count(&edge->inclusive, &edge->inclusive_counters)};
        if (link.from != PROFILE_NONE && link.function != PROFILE_NONE)
            g_array_append_val(links, link);
    }
}

/* Moves the cost of each link that has no calls to one between the same functions that has. */
static void join_reentries(GArray *links, const Profile *profile)
{
    g_autoptr(GHashTable) with_calls = g_hash_table_new(NULL, NULL);
    for (uint32_t i = links->len; i-- > 0;)
        if (link_at(links, i)->calls)
            g_hash_table_insert(with_calls, pair_of(profile, link_at(links, i)), link_at(links, i));
    for (uint32_t i = 0; i < links->len; i++) {
        Link *link = link_at(links, i);
        Link *host = link->calls ? NULL : g_hash_table_lookup(with_calls, pair_of(profile, link));
        if (host) {
            events_add(&host->inclusive, &link->inclusive);
            link->inclusive = (EventCounts){0};
        }
    }
}

/* What each function has beyond its links. */
static void add_remainders(GArray *links, const Profile *profile)
{
    const uint32_t edges = links->len;
    for (uint32_t i = 0; i < profile->functions->len; i++) {
        const ProfileFunction *function = &g_array_index(profile->functions, ProfileFunction, i);
        const Link all = {PROFILE_NONE, i, function->calls,
                          events_count(&function->inclusive, &function->inclusive_counters)};
        g_array_append_val(links, all);
    }
    for (uint32_t i = 0; i < edges; i++) {
        const Link *link = link_at(links, i);
        Link *rest = link_at(links, edges + link->function);
        rest->calls -= MIN(rest->calls, link->calls);
        events_subtract(&rest->inclusive, &link->inclusive);
    }
}

static int compare_links(const void *left, const void *right)
{
    const Link *a = left, *b = right;
    return ORDER(a->from, b->from);
}

GArray *links_find(const Profile *profile)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(Link));
    add_edges(all, profile);
    join_reentries(all, profile);
    add_remainders(all, profile);
    g_array_sort(all, compare_links);

    GArray *links = g_array_new(false, false, sizeof(Link));
    for (uint32_t i = 0; i < all->len; i++) {
        Link link = *link_at(all, i);
        if (link.calls == 0 && events_are_zero(&link.inclusive))
            continue;
        link.calls = MAX(link.calls, 1);
        g_array_append_val(links, link);
    }
    return links;
}
