/* Units are sized by throughput alone, as if a call's work were spread evenly over its cycles. The
 * critical path then tells whether the call can end in time. */
#include "reports/models/sizing.h"

#include <math.h>

#include "reports/models/call_time.h"
#include "reports/models/quantity.h"

/* A load of exactly 2 needs two units, even if rounding has made it a little more. */
#define SLACK (1 - 1e-12)

static void add_unit(Sizing *sizing, SizedUnit unit, bool is_known)
{
    unit.load = unit.per_call * unit.interval / sizing->budget;
    unit.needed = is_known ? MAX(ceil(unit.load * SLACK), 1) : 0;
    g_array_append_val(sizing->units, unit);
    if (!is_known)
        g_ptr_array_add(sizing->warnings,
                        g_strdup_printf("The model has no cycles for %s %s, which is not sized.",
                                        unit.op, unit.is_port ? "memory" : unit.type));
}

static void size_units(Sizing *sizing)
{
    const Estimate *estimate = sizing->estimate;
    for (uint32_t i = 0; i < estimate->units->len; i++) {
        const EstimateUnit *unit = &g_array_index(estimate->units, EstimateUnit, i);
        add_unit(sizing,
                 (SizedUnit){unit->op, unit->type, false, unit->entry, unit->count / sizing->calls,
                             unit->interval},
                 unit->interval > 0);
    }
    for (uint32_t i = 0; i < estimate->rows->len; i++) {
        const EstimateRow *row = &g_array_index(estimate->rows, EstimateRow, i);
        if (row->group == ESTIMATE_MEMORY)
            add_unit(sizing,
                     (SizedUnit){row->op, row->type, true, row->unit,
                                 (double)row->count / sizing->calls,
                                 row->unit->figures[FIGURE_CYCLES].value},
                     estimate_has(row, FIGURE_CYCLES));
    }
}

static void sum_resource(Sizing *sizing, FigureKind kind)
{
    const Estimate *estimate = sizing->estimate;
    EstimateSum *sum = &sizing->resources[kind];
    g_autoptr(GString) missing = g_string_new(NULL);
    for (uint32_t i = 0; i < sizing->units->len; i++) {
        const SizedUnit *unit = &g_array_index(sizing->units, SizedUnit, i);
        const Figure each = unit->needed > 0 ? unit->entry->figures[kind] : (Figure){0};
        if (unit->is_port)
            continue;
        estimate_sum_add(sum, unit->needed, each);
        if (!each.basis)
            g_string_append_printf(missing, ", %s %s", unit->op, unit->type);
    }
    const Figure each = estimate->storage_source
                            ? model_entry(estimate->model, "d1", NULL)->figures[kind]
                            : (Figure){0};
    estimate_sum_add(sum, (double)estimate->storage_bytes, each);
    if (!each.basis)
        g_string_append(missing, ", the storage");
    if (missing->len)
        g_ptr_array_add(sizing->warnings,
                        g_strdup_printf("Not priced, and missing from %s:%s.",
                                        model_figure_key(kind), missing->str + 1));
}

/* Tells whether the model lacks cycles that a call's time depends on. An accelerator's critical
 * path passes through its operations, but not through the memory levels. */
static bool lacks_cycles(const Estimate *estimate)
{
    for (uint32_t i = 0; i < estimate->rows->len; i++) {
        const EstimateRow *row = &g_array_index(estimate->rows, EstimateRow, i);
        if (!estimate_has(row, FIGURE_CYCLES) &&
            (row->group == ESTIMATE_OPERATION || model_is_cpu(estimate->model)))
            return true;
    }
    return false;
}

static bool is_over_budget(const Sizing *sizing, double cycles)
{
    return cycles * SLACK > sizing->budget;
}

#define UNKNOWN_AS "Whether a call ends in time is unknown, as "
#define NOT_PRICED UNKNOWN_AS "some cycles are not priced."

static char *judge_cpu(Sizing *sizing)
{
    const EstimateSum *sum = &sizing->estimate->sums[FIGURE_CYCLES];
    sizing->has_call_cycles = sum->is_known;
    sizing->call_cycles = sum->value / sizing->calls;
    const bool is_slow = is_over_budget(sizing, sizing->call_cycles);
    if (!sum->is_known || (!is_slow && lacks_cycles(sizing->estimate)))
        return g_strdup(NOT_PRICED);
    sizing->verdict = is_slow ? VERDICT_TOO_SLOW : VERDICT_FITS;
    g_autofree char *cycles = quantity_number(sizing->call_cycles);
    g_autofree char *budget = quantity_number(sizing->budget);
    return g_strdup_printf("One core %s: a call takes %s cycles, and the budget is %s.",
                           is_slow ? "is too slow" : "keeps up", cycles, budget);
}

static char *judge_accelerator(Sizing *sizing)
{
    const Estimate *estimate = sizing->estimate;
    if (!estimate_has_timed_path(estimate))
        return g_strdup_printf(
            "To learn whether the critical path allows this rate, run with --dataflow --model %s.",
            model_path(estimate->model) ? model_path(estimate->model)
                                        : model_name(estimate->model));
    const CallTime time = call_time_find(estimate);
    const bool is_slow = is_over_budget(sizing, time.least);
    const bool is_open = !is_slow && is_over_budget(sizing, time.most);
    sizing->has_call_cycles = time.path_is_enough && !is_open;
    sizing->call_cycles = sizing->has_call_cycles ? time.path : 0;
    g_autofree char *least = quantity_number(time.least), *most = quantity_number(time.most);
    g_autofree char *budget = quantity_number(sizing->budget);
    if (is_slow) {
        sizing->verdict = VERDICT_TOO_SLOW;
        return g_strdup_printf("The critical path does not allow this rate: it takes at least %s "
                               "cycles, and the budget is %s. Shorten the path, or overlap calls "
                               "if they are independent.",
                               least, budget);
    }
    if (lacks_cycles(estimate))
        return g_strdup(NOT_PRICED);
    if (is_open)
        return g_strdup_printf(UNKNOWN_AS "%s. A call takes from %s to %s cycles, and the budget "
                                          "is %s.",
                               time.doubt, least, most, budget);
    sizing->verdict = VERDICT_FITS;
    return g_strdup_printf(
        "The critical path allows this rate: it takes %s%s cycles, and the budget is %s.",
        time.path_is_enough ? "" : "at most ", most, budget);
}

Sizing *sizing_new(const Estimate *estimate, double clock_hz, double rate)
{
    const Profile *profile = estimate->profile;
    const Traffic *traffic = &profile->totals.traffic;
    const double calls = (double)MAX(profile->calls, 1);
    Sizing *sizing = g_new(Sizing, 1);
    *sizing = (Sizing){
        .estimate = estimate,
        .clock_hz = clock_hz,
        .rate = rate,
        .calls = calls,
        .budget = clock_hz / rate,
        .units = g_array_new(false, false, sizeof(SizedUnit)),
        .bytes_per_second =
            ((double)traffic->bytes_read + (double)traffic->bytes_written) / calls * rate,
        .power_mw = estimate->energy_pj / calls * rate / 1e9,
        .warnings = g_ptr_array_new_with_free_func(g_free),
    };
    if (!model_is_cpu(estimate->model)) {
        size_units(sizing);
        for (FigureKind kind = FIGURE_AREA; kind < FIGURE_KINDS; kind++)
            if (model_has_figure(estimate->model, kind))
                sum_resource(sizing, kind);
    }
    if (estimate->sums[FIGURE_ENERGY].is_partial)
        g_ptr_array_add(sizing->warnings,
                        g_strdup("The power is too low, as some of the energy is not priced."));
    if (!profile->complete)
        g_ptr_array_add(sizing->warnings,
                        g_strdup("If the last call was cut short, the design is too small."));
    sizing->finding = model_is_cpu(estimate->model) ? judge_cpu(sizing) : judge_accelerator(sizing);
    return sizing;
}

void sizing_free(Sizing *sizing)
{
    if (!sizing)
        return;
    g_array_unref(sizing->units);
    g_ptr_array_unref(sizing->warnings);
    g_free(sizing->finding);
    g_free(sizing);
}
