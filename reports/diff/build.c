#include "reports/diff/build.h"

#include "reports/cpu/llvm_mca.h"
#include "reports/diff/comparability.h"
#include "reports/diff/count_rows.h"
#include "reports/diff/explain.h"
#include "reports/diff/location_rows.h"
#include "reports/profile/schema/order.h"
#include "reports/util/display.h"

#include <math.h>

/* The cycles on a processor may leave out one in so many instructions without a warning. */
enum { UNSIMULATED_PARTS = 100 };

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

bool diff_add_cpu(Diff *diff, const char *cpu, GError **error)
{
    DiffRow *total = diff_find_row(&diff->sections[DIFF_SUMMARY], "cpu_cycles", NULL);
    for (int s = OLD; s < SIDES; s++) {
        const DiffSide *side = &diff->sides[s];
        g_autoptr(CpuEstimate) estimate = cpu_estimate_new(side->profile, cpu, error);
        if (!estimate)
            return false;
        total->counts[s] = cpu_whole_cycles(estimate->cycles);
        const uint64_t all = side->profile->totals.instructions;
        if (all - estimate->simulated <= all / UNSIMULATED_PARTS)
            continue;
        total->doubt =
            diff_printf(diff, "the cycles of %s leave out %s of its instructions", side->label,
                        diff_keep(diff, display_count(all - estimate->simulated)));
        DIFF_WARN(diff, "On %s, %s.", cpu, total->doubt);
    }
    total->missing = NULL;
    total->title = diff_printf(diff, "Cycles on %s", cpu);
    const char *sentence =
        diff_printf(diff, "For the instructions alone, llvm-mca's cycles on %s go from %s.", cpu,
                    diff_keep(diff, diff_describe(total, "")));
    g_ptr_array_add(diff->explanation, (gpointer)sentence);
    return true;
}
