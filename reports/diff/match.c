#include "reports/diff/match.h"

#include "reports/profile/schema/order.h"

static int compare_positions(const Place *a, const Place *b)
{
    return ORDER(a->position, b->position);
}

static int compare_places(gconstpointer left, gconstpointer right)
{
    const Place *a = left, *b = right;
    int order = g_strcmp0(a->group, b->group);
    if (order == 0)
        order = g_strcmp0(a->mark, b->mark);
    return order ? order : compare_positions(a, b);
}

static int compare_pointers(gconstpointer left, gconstpointer right)
{
    return compare_positions(*(Place *const *)left, *(Place *const *)right);
}

static void pair(Place *first, Place *second)
{
    first->partner = second;
    second->partner = first;
}

static void pair_in_order(Place *begin, const Place *end, bool only_loose)
{
    g_autoptr(GPtrArray) old = g_ptr_array_new();
    g_autoptr(GPtrArray) new = g_ptr_array_new();
    for (Place *place = begin; place < end; place++)
        if (!place->partner && (place->is_loose || !only_loose))
            g_ptr_array_add(place->side == OLD ? old : new, place);
    if (old->len != new->len)
        return;
    g_ptr_array_sort(old, compare_pointers);
    g_ptr_array_sort(new, compare_pointers);
    for (uint32_t i = 0; i < old->len; i++)
        pair(old->pdata[i], new->pdata[i]);
}

static void match_group(Place *group, const Place *end)
{
    for (Place *begin = group, *next = group; begin < end; begin = next) {
        while (next < end && g_strcmp0(next->mark, begin->mark) == 0)
            next++;
        pair_in_order(begin, next, false);
        for (Place *place = begin; place + 1 < next; place++)
            if (!place[0].partner && !place[1].partner && place[0].side != place[1].side &&
                place[0].position == place[1].position)
                pair(&place[0], &place[1]);
    }
    pair_in_order(group, end, true);
}

void diff_match(GArray *places)
{
    if (places->len == 0)
        return;
    g_array_sort(places, compare_places);
    Place *next = &g_array_index(places, Place, 0);
    const Place *end = next + places->len;
    while (next < end) {
        Place *group = next;
        while (next < end && g_strcmp0(next->group, group->group) == 0)
            next++;
        match_group(group, next);
    }
}
