#include "reports/diff/build.h"

#include "reports/diff/comparability.h"
#include "reports/diff/count_rows.h"
#include "reports/diff/explain.h"
#include "reports/diff/location_rows.h"
#include "reports/profile/schema/order.h"

#include <math.h>

/* Of two equal changes, the growth comes first. */
static int biggest_first(gconstpointer left, gconstpointer right)
{
    const DiffRow *a = left, *b = right;
    const long double first = diff_change(a), second = diff_change(b);
    if (fabsl(first) != fabsl(second))
        return ORDER(fabsl(second), fabsl(first));
    if (first != second)
        return ORDER(second, first);
    const int order = g_strcmp0(a->name, b->name);
    return order ? order : g_strcmp0(a->detail, b->detail);
}

static void keep_changes(DiffSection *section)
{
    g_array_sort(section->rows, biggest_first);
    uint32_t changed = 0;
    while (!section->missing && changed < section->rows->len &&
           diff_change(diff_row(section, changed)) != 0)
        changed++;
    g_array_set_size(section->rows, changed);
}

Diff *diff_new(const DiffInput inputs[SIDES], bool self, const Model *model, GError **error)
{
    g_autoptr(Diff) diff = g_new(Diff, 1);
    *diff = (Diff){.model = model,
                   .explanation = g_ptr_array_new(),
                   .warnings = g_ptr_array_new(),
                   .owned = g_ptr_array_new_with_free_func(g_free)};
    for (size_t i = 0; i < DIFF_SECTIONS; i++)
        diff->sections[i].rows = g_array_new(false, true, sizeof(DiffRow));
    if (!diff_sides_open(diff->sides, inputs, self, &diff->scope, error))
        return NULL;
    const DiffGaps gaps = diff_check(diff);
    diff_add_totals(diff, &gaps);
    diff_add_counts(diff, &gaps);
    diff_add_locations(diff, &gaps);
    diff->count_warnings = diff->warnings->len;
    diff_add_estimate(diff, &gaps);
    for (size_t i = DIFF_SUMMARY + 1; i < DIFF_SECTIONS; i++)
        keep_changes(&diff->sections[i]);
    diff_explain(diff, &gaps);
    return g_steal_pointer(&diff);
}
