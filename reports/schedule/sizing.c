/* With a graph, the critical path tells whether any design ends a call in time, and a search finds
 * the smallest that does. Otherwise units are sized by throughput alone, as if a call's work were
 * spread evenly over its cycles. */
#include "reports/schedule/sizing.h"

#include <math.h>
#include <string.h>

#include "reports/models/quantity.h"

static void add_unit(Sizing *sizing, SizedUnit unit, bool is_known)
{
    unit.load = unit.per_call * unit.interval / sizing->budget;
    unit.needed = is_known ? MAX(ceil(unit.load * ROUNDING_SLACK), 1) : 0;
    if (sizing->design && is_known && !unit.is_port)
        unit.needed = sizing->design->counts[resources_find_unit(
            sizing->design->space->resources, sizing->estimate->model, unit.op, unit.type)];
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

#define UNKNOWN_AS "Whether a call ends in time is unknown, as "

/* A model prices the whole run, so the worst call's cycles can only be scaled from the mean's.
 * Returns why a mean call of `cycles` does not show that every call ends in time, or NULL. */
static char *doubt_worst_call(const Sizing *sizing, double cycles)
{
    /* The worst call lacks the work of other threads, so its mean must too. */
    const ProfilePerCall *per_call = &sizing->estimate->profile->call_details.per_call;
    if (per_call->calls == 0)
        return NULL;
    const double sum = (double)distribution_sum(&per_call->of[PER_CALL_INSTRUCTIONS]);
    const double ratio = sizing->worst_instructions / (sum / (double)per_call->calls);
    if (!(ratio > 1) || !is_over_budget(cycles * ratio, sizing->budget))
        return NULL;
    g_autofree char *mean = quantity_number(cycles), *worst = quantity_number(cycles * ratio);
    g_autofree char *budget = quantity_number(sizing->budget);
    return g_strdup_printf(UNKNOWN_AS "the calls differ: the mean takes up to %s cycles and the "
                                      "budget is %s, but the worst, going by its instructions, "
                                      "takes about %s. Calls would have to queue.",
                           mean, budget, worst);
}

static char *judge_cpu(Sizing *sizing)
{
    const EstimateSum *sum = &sizing->estimate->sums[FIGURE_CYCLES];
    sizing->has_call_cycles = sum->is_known;
    sizing->call_cycles = sum->value / sizing->calls;
    const bool is_slow = is_over_budget(sizing->call_cycles, sizing->budget);
    if (!sum->is_known || (!is_slow && sum->is_partial))
        return g_strdup(UNKNOWN_AS "some cycles are not priced.");
    char *doubt = is_slow ? NULL : doubt_worst_call(sizing, sizing->call_cycles);
    if (doubt)
        return doubt;
    sizing->verdict = is_slow ? VERDICT_TOO_SLOW : VERDICT_FITS;
    g_autofree char *cycles = quantity_number(sizing->call_cycles);
    g_autofree char *budget = quantity_number(sizing->budget);
    return g_strdup_printf("One core %s: a call takes %s cycles, and the budget is %s.",
                           is_slow ? "is too slow" : "keeps up", cycles, budget);
}

/* One unit of each kind is at worst as slow as all operations and accesses, one after another. */
static double serial_cycles(const Estimate *estimate)
{
    const Model *model = estimate->model;
    Traffic traffic = estimate->data_path ? (Traffic){0} : estimate->profile->totals.traffic;
    for (uint32_t i = 0; i < estimate->memories->len; i++)
        traffic_add(&traffic,
                    &g_array_index(estimate->memories, EstimateMemory, i).object->traffic);
    double sum = (double)traffic.loads *
                     MAX(model_entry(model, "load", NULL)->figures[FIGURE_CYCLES].value, 1) +
                 (double)traffic.stores *
                     MAX(model_entry(model, "store", NULL)->figures[FIGURE_CYCLES].value, 1);
    for (uint32_t i = 0; i < estimate->rows->len; i++) {
        const EstimateRow *row = &g_array_index(estimate->rows, EstimateRow, i);
        if (row->group == ESTIMATE_OPERATION)
            sum += MAX(row->cycles,
                       (double)row->count * estimate_unit_for(model, row->op, row->type).interval);
    }
    return sum;
}

static char *judge_without_graph(Sizing *sizing)
{
    const Estimate *estimate = sizing->estimate;
    const Profile *profile = estimate->data_path ? estimate->data_path : estimate->profile;
    const double serial = serial_cycles(estimate) / sizing->calls;
    const bool is_scaled =
        estimate->data_path && profile->data_path.followed < profile->totals.instructions;
    if (!profile->has[PART_DATAFLOW] || estimate->unpriced || is_scaled || !profile->complete ||
        is_over_budget(serial, sizing->budget))
        return g_strdup_printf(UNKNOWN_AS "the profile has no graph of the data path. To get one, "
                                          "%s with --dataflow.",
                               profile->run.summed > 1 ? "use the profile of a single run" : "run");
    char *doubt = doubt_worst_call(sizing, serial);
    if (doubt)
        return doubt;
    sizing->verdict = VERDICT_FITS;
    g_autofree char *cycles = quantity_number(serial), *budget = quantity_number(sizing->budget);
    return g_strdup_printf("One unit of each kind allows this rate: a mean call takes at most %s "
                           "cycles, and the budget is %s.",
                           cycles, budget);
}

/* A graph that is not typical bounds the run's mean call only by a figure that no call may be near,
 * so its slowest call tells the reader more. */
static char *describe_path(const DesignSpace *space)
{
    g_autofree char *cycles =
        quantity_number(space->is_typical ? design_space_mean(space, space->fastest)
                                          : (double)space->fastest->worst);
    return g_strdup_printf("at least %s cycles%s", cycles,
                           space->is_typical ? "" : " in the slowest recorded call");
}

static char *describe_too_slow(const Sizing *sizing, const DesignSpace *space)
{
    g_autofree char *path = describe_path(space);
    g_autofree char *budget = quantity_number(sizing->budget);
    const bool may_overlap =
        space->calls > 1 && !is_over_budget(MAX(space->state.recurrence, 1), sizing->budget);
    return g_strdup_printf(
        "The critical path does not allow this rate: it takes %s with any number "
        "of units, and the budget is %s. %s",
        path, budget,
        may_overlap        ? "Shorten the path, or overlap the calls: the state that they carry "
                             "allows that, and the table 'schedule' has the interval."
        : space->calls > 1 ? "Shorten the path: the state that calls carry is too slow for "
                             "overlapping them to be enough."
                           : "Shorten the path, or overlap calls if they are independent.");
}

static char *judge_with_graph(Sizing *sizing, const DesignSpace *space)
{
    g_autofree char *reason = NULL;
    sizing->verdict = design_space_judge(space, space->fastest, sizing->budget, &reason);
    sizing->has_call_cycles = !space->doubt && space->is_typical;
    sizing->call_cycles = sizing->has_call_cycles ? design_space_mean(space, space->fastest) : 0;
    if (sizing->verdict == VERDICT_TOO_SLOW)
        return describe_too_slow(sizing, space);
    g_autofree char *budget = quantity_number(sizing->budget);
    if (sizing->verdict == VERDICT_UNKNOWN) {
        g_autofree char *least = describe_path(space);
        return g_strdup_printf(UNKNOWN_AS "%s. The critical path takes %s, and the budget is %s.",
                               reason, least, budget);
    }
    g_autofree char *path = quantity_number(sizing->call_cycles);
    g_autofree char *cycles = quantity_number(sizing->design->worst_cycles);
    return g_strdup_printf("The critical path allows this rate: it takes %s cycles, and the budget "
                           "is %s. With the units listed, no call takes more than %s.",
                           path, budget, cycles);
}

static void size_accelerator(Sizing *sizing, Accelerator *accelerator)
{
    sizing->design = accelerator ? accelerator_sized(accelerator) : NULL;
    size_units(sizing);
    for (FigureKind kind = FIGURE_AREA; kind < FIGURE_KINDS; kind++)
        if (!sizing->design && model_has_figure(sizing->estimate->model, kind))
            sum_resource(sizing, kind);
    if (sizing->design)
        memcpy(sizing->resources, sizing->design->resources, sizeof sizing->resources);
    for (uint32_t i = 0; accelerator && i < accelerator->space->warnings->len; i++)
        g_ptr_array_add(sizing->warnings, g_strdup(accelerator->space->warnings->pdata[i]));
    sizing->finding =
        accelerator ? judge_with_graph(sizing, accelerator->space) : judge_without_graph(sizing);
}

Sizing *sizing_new(const Estimate *estimate, const HardwareOptions *hardware, uint32_t model)
{
    const Profile *profile = estimate->profile;
    const double calls = (double)MAX(profile->calls, 1), rate = hardware->rate;
    Sizing *sizing = g_new(Sizing, 1);
    *sizing = (Sizing){
        .estimate = estimate,
        .clock_hz = hardware->clock_hz,
        .rate = rate,
        .calls = calls,
        .mean_instructions = (double)profile->totals.instructions / calls,
        .worst_instructions = (double)profile->call_details.per_call.of[PER_CALL_INSTRUCTIONS].max,
        .budget = hardware->clock_hz / rate,
        .units = g_array_new(false, false, sizeof(SizedUnit)),
        .bytes_per_second = estimate->bytes / calls * rate,
        .power_mw = estimate->energy_pj / calls * rate / 1e9,
        .warnings = g_ptr_array_new_with_free_func(g_free),
    };
    if (model_is_cpu(estimate->model))
        sizing->finding = judge_cpu(sizing);
    else
        size_accelerator(sizing, accelerator_of(hardware, model));
    if (estimate->sums[FIGURE_ENERGY].is_partial)
        g_ptr_array_add(sizing->warnings,
                        g_strdup("The power is too low, as some of the energy is not priced."));
    if (!profile->complete)
        g_ptr_array_add(sizing->warnings,
                        g_strdup("If the last call was cut short, the design is too small."));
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
