#include "reports/diff/location_matching.h"

#include "reports/profile/schema/order.h"

static int compare_positions(const DiffLocation *a, const DiffLocation *b)
{
    return ORDER(a->position, b->position);
}

static int compare_locations(gconstpointer left, gconstpointer right)
{
    const DiffLocation *a = left, *b = right;
    int order = g_strcmp0(a->group, b->group);
    if (order == 0)
        order = g_strcmp0(a->anchor, b->anchor);
    return order ? order : compare_positions(a, b);
}

static int compare_pointers(gconstpointer left, gconstpointer right)
{
    return compare_positions(*(DiffLocation *const *)left, *(DiffLocation *const *)right);
}

static void pair(DiffLocation *first, DiffLocation *second)
{
    first->partner = second;
    second->partner = first;
}

static void pair_in_order(DiffLocation *begin, const DiffLocation *end, bool only_changeable)
{
    g_autoptr(GPtrArray) old = g_ptr_array_new();
    g_autoptr(GPtrArray) new = g_ptr_array_new();
    for (DiffLocation *location = begin; location < end; location++)
        if (!location->partner && (location->anchor_may_change || !only_changeable))
            g_ptr_array_add(location->side == OLD ? old : new, location);
    if (old->len != new->len)
        return;
    g_ptr_array_sort(old, compare_pointers);
    g_ptr_array_sort(new, compare_pointers);
    for (uint32_t i = 0; i < old->len; i++)
        pair(old->pdata[i], new->pdata[i]);
}

static void match_group(DiffLocation *group, const DiffLocation *end)
{
    for (DiffLocation *begin = group, *next = group; begin < end; begin = next) {
        while (next < end && g_strcmp0(next->anchor, begin->anchor) == 0)
            next++;
        pair_in_order(begin, next, false);
        for (DiffLocation *location = begin; location + 1 < next; location++)
            if (!location[0].partner && !location[1].partner &&
                location[0].side != location[1].side &&
                location[0].position == location[1].position)
                pair(&location[0], &location[1]);
    }
    pair_in_order(group, end, true);
}

void diff_match(GArray *locations)
{
    if (locations->len == 0)
        return;
    g_array_sort(locations, compare_locations);
    DiffLocation *next = &g_array_index(locations, DiffLocation, 0);
    const DiffLocation *end = next + locations->len;
    while (next < end) {
        DiffLocation *group = next;
        while (next < end && g_strcmp0(next->group, group->group) == 0)
            next++;
        match_group(group, next);
    }
}
