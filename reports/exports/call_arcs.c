#include "reports/exports/call_arcs.h"

#include "reports/profile/schema/order.h"

static CallArc *arc_at(const GArray *arcs, uint32_t index)
{
    return &g_array_index(arcs, CallArc, index);
}

/* Returns a hash key made of the arc's calling and called functions. */
static void *pair_of(const Profile *profile, const CallArc *arc)
{
    const uint64_t caller =
        g_array_index(profile->instructions, ProfileInstruction, arc->from).function;
    return GSIZE_TO_POINTER(caller << 32 | arc->function);
}

static void add_edges(GArray *arcs, const Profile *profile)
{
    for (uint32_t i = 0; i < profile->call_edges->len; i++) {
        const ProfileCall *edge = &g_array_index(profile->call_edges, ProfileCall, i);
        const CallArc arc = {edge->from, edge->function,
                             edge->count - MIN(edge->count, edge->reentries),
                             events_count(&edge->inclusive, &edge->inclusive_counters)};
        if (arc.from != PROFILE_NONE && arc.function != PROFILE_NONE)
            g_array_append_val(arcs, arc);
    }
}

/* Moves the cost of each arc without calls to an arc between the same two functions that has
 * calls. */
static void join_reentries(GArray *arcs, const Profile *profile)
{
    g_autoptr(GHashTable) with_calls = g_hash_table_new(NULL, NULL);
    for (uint32_t i = arcs->len; i-- > 0;)
        if (arc_at(arcs, i)->calls)
            g_hash_table_insert(with_calls, pair_of(profile, arc_at(arcs, i)), arc_at(arcs, i));
    for (uint32_t i = 0; i < arcs->len; i++) {
        CallArc *arc = arc_at(arcs, i);
        CallArc *host = arc->calls ? NULL : g_hash_table_lookup(with_calls, pair_of(profile, arc));
        if (host) {
            events_add(&host->inclusive, &arc->inclusive);
            arc->inclusive = (EventCounts){0};
        }
    }
}

/* Adds an arc from uncounted code to each function, for the calls and cost that its other arcs do
 * not explain. */
static void add_remainders(GArray *arcs, const Profile *profile)
{
    const uint32_t edges = arcs->len;
    for (uint32_t i = 0; i < profile->functions->len; i++) {
        const ProfileFunction *function = &g_array_index(profile->functions, ProfileFunction, i);
        const CallArc all = {PROFILE_NONE, i, function->calls,
                             events_count(&function->inclusive, &function->inclusive_counters)};
        g_array_append_val(arcs, all);
    }
    for (uint32_t i = 0; i < edges; i++) {
        const CallArc *arc = arc_at(arcs, i);
        CallArc *rest = arc_at(arcs, edges + arc->function);
        rest->calls -= MIN(rest->calls, arc->calls);
        events_subtract(&rest->inclusive, &arc->inclusive);
    }
}

static int compare_arcs(const void *left, const void *right)
{
    const CallArc *a = left, *b = right;
    return ORDER(a->from, b->from);
}

GArray *call_arcs_find(const Profile *profile)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(CallArc));
    add_edges(all, profile);
    join_reentries(all, profile);
    add_remainders(all, profile);
    g_array_sort(all, compare_arcs);

    GArray *arcs = g_array_new(false, false, sizeof(CallArc));
    for (uint32_t i = 0; i < all->len; i++) {
        CallArc arc = *arc_at(all, i);
        if (arc.calls == 0 && events_are_zero(&arc.inclusive))
            continue;
        arc.calls = MAX(arc.calls, 1);
        g_array_append_val(arcs, arc);
    }
    return arcs;
}
