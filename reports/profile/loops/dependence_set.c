#include "reports/profile/loops/dependence_set.h"

#include "reports/profile/schema/order.h"

enum { RECENT_COUNT = 509 };

struct DependenceSet {
    GHashTable *all;
    KindDependence *recent[RECENT_COUNT]; /* Most additions end in this cache, by their hash. */
};

static guint hash(gconstpointer key)
{
    const KindDependence *dependence = key;
    return dependence->from * 2654435761U + 2 * dependence->to + (dependence->distance > 0);
}

int dependence_order(const void *left, const void *right)
{
    const KindDependence *a = left, *b = right;
    return ORDER_BY_TWO(a->from, b->from, a->to, b->to) ?: ORDER(a->distance > 0, b->distance > 0);
}

static gboolean are_same(gconstpointer left, gconstpointer right)
{
    return dependence_order(left, right) == 0;
}

DependenceSet *dependence_set_new(void)
{
    DependenceSet *set = g_new0(DependenceSet, 1);
    set->all = g_hash_table_new_full(hash, are_same, g_free, NULL);
    return set;
}

void dependence_set_add(DependenceSet *set, KindDependence dependence)
{
    KindDependence **known = &set->recent[hash(&dependence) % RECENT_COUNT];
    if ((!*known || !are_same(*known, &dependence)) &&
        !(*known = g_hash_table_lookup(set->all, &dependence)))
        g_hash_table_add(set->all, *known = g_memdup2(&dependence, sizeof dependence));
    (*known)->distance = MIN((*known)->distance, dependence.distance);
}

GArray *dependence_set_finish(DependenceSet *set)
{
    GArray *dependences = g_array_new(false, false, sizeof(KindDependence));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, set->all);
    for (gpointer key; g_hash_table_iter_next(&iterator, &key, NULL);)
        g_array_append_vals(dependences, key, 1);
    g_array_sort(dependences, dependence_order);
    g_hash_table_unref(set->all);
    g_free(set);
    return dependences;
}
