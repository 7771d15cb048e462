#include "reports/schedule/design_space.h"

#include "reports/models/quantity.h"
#include "reports/profile/call_limit.h"
#include "reports/util/display.h"

#include <math.h>

/* Counts that are scaled to a whole run are rounded, so equal work may differ by this fraction. */
#define SAME_WORK 1e-4

static void doubt(DesignSpace *space, const char *clause)
{
    if (!space->doubt)
        space->doubt = g_strdup(clause);
}

static double run_calls(const DesignSpace *space)
{
    return (double)MAX(space->estimate->data_path->calls, 1);
}

/* Sets the scale, and returns whether each resource has the same work in the graph's mean call as
 * in the run's. */
static bool compare_work(DesignSpace *space)
{
    double in_graph = 0, in_run = 0;
    bool is_same = true;
    for (uint32_t i = 0; i < space->resources->len; i++) {
        const double uses = (double)space->graph->uses[i] / space->calls;
        const double per_call = resource_at(space->resources, i)->per_call;
        is_same &= fabs(uses - per_call) <= SAME_WORK * per_call;
        in_graph += uses;
        in_run += per_call;
    }
    space->scale = in_graph > 0 && in_run > 0 ? in_run / in_graph : 1;
    return is_same;
}

/* Vector code runs several calls of an inlined function at once, which the graph has as one. */
static bool has_grouped_calls(const DesignSpace *space)
{
    const Profile *profile = space->estimate->data_path;
    return !profile->graph.is_cut && space->calls < profile->calls &&
           profile->data_path.followed >= profile->totals.instructions;
}

static void check_coverage(DesignSpace *space)
{
    const Profile *profile = space->estimate->data_path;
    const bool is_whole = !profile->graph.is_cut && space->calls >= profile->calls &&
                          profile->data_path.followed >= profile->totals.instructions;
    const bool is_same = compare_work(space);
    space->is_typical = is_whole || (is_same && !profile->graph.is_cut);
    if (space->is_typical || has_grouped_calls(space))
        space->scale = 1;
    if (is_whole)
        return;
    if (has_grouped_calls(space)) {
        space->part = g_strdup("the compiler runs several calls side by side");
        ADD_SENTENCE(space->warnings,
                     "The cycles are those of a group of calls, as %s. To schedule a single call, "
                     "keep the function from being inlined.",
                     space->part);
        return;
    }
    g_autofree char *some = display_count(space->calls), *all = display_count(profile->calls);
    g_autofree char *scale = quantity_number(space->scale);
    space->part = profile->graph.is_cut
                      ? g_strdup("the graph has only the beginning of the first call")
                  : space->calls < profile->calls
                      ? g_strdup_printf("the graph has only %s of the %s calls", some, all)
                      : g_strdup("the graph has only one thread's share of the work");
    if (space->is_typical) {
        ADD_SENTENCE(
            space->assumptions,
            "The cycles are those of the graph's first %s of the %s calls, which have the same "
            "work as the whole run's mean call.",
            some, all);
        return;
    }
    ADD_SENTENCE(
        space->warnings,
        "The cycles are scaled, as %s. They are the graph's times %s, which is the ratio of the "
        "work in a call. That is right for a call that is limited by its units, ports or a "
        "recurrence, but not for one that takes a fixed time.",
        space->part, scale);
}

static void check_latencies(DesignSpace *space)
{
    const Estimate *estimate = space->estimate;
    g_autoptr(GString) missing = g_string_new(NULL);
    for (uint32_t i = 0; i < estimate->rows->len; i++) {
        const EstimateRow *row = &g_array_index(estimate->rows, EstimateRow, i);
        if (row->group == ESTIMATE_OPERATION && !estimate_has(row, FIGURE_CYCLES))
            g_string_append_printf(missing, ", %s %s", row->op, row->type);
        if (g_str_equal(row->op, "undecoded") || g_str_equal(row->op, "unclassified"))
            doubt(space, "the operations of some instructions are not known");
    }
    if (missing->len) {
        g_autofree char *clause =
            g_strdup_printf("the model has no cycles for%s", missing->str + 1);
        doubt(space, clause);
        ADD_SENTENCE(
            space->warnings,
            "The cycles are too few, as %s. Each is taken to need %d cycle; give its cycles in a "
            "model of your own.",
            clause, ASSUMED_LATENCY);
    }
    static const char *const accesses[] = {"load", "store"};
    for (size_t i = 0; estimate->memories->len && i < G_N_ELEMENTS(accesses); i++)
        if (!model_entry(estimate->model, accesses[i], NULL)->figures[FIGURE_CYCLES].basis)
            ADD_SENTENCE(space->assumptions,
                         "The model has no cycles for a %s, so that takes none.", accesses[i]);
}

static void check_sizes(DesignSpace *space)
{
    const Model *model = space->estimate->model;
    const SizeMeasure measure = size_measure(model);
    g_autoptr(GString) missing = g_string_new(NULL);
    for (uint32_t i = space->estimate->memories->len; i < space->resources->len; i++) {
        const Resource *unit = resource_at(space->resources, i);
        if (!entry_resource_basis(unit->entry))
            g_string_append_printf(missing, ", %s", unit->name);
    }
    if (space->estimate->memories->len && !entry_resource_basis(model_entry(model, "d1", NULL)))
        g_string_append(missing, ", the storage");
    if (measure == SIZE_COUNT)
        ADD_SENTENCE(
            space->assumptions,
            "The model has no areas, so a design's size is its number of units and ports.");
    else if (missing->len)
        ADD_SENTENCE(space->warnings,
                     "The model has no area for%s, so the designs are larger than shown.",
                     missing->str + 1);
    if (measure == SIZE_LUTS)
        ADD_SENTENCE(space->assumptions,
                     "To compare sizes, a DSP slice counts as %d LUTs, and %d flip-flops as one.",
                     LUTS_PER_DSP, FFS_PER_LUT);
    if (space->estimate->memories->len == 0)
        return;
    if (measure != SIZE_COUNT && !model_entry(model, "port", NULL)->line)
        ADD_SENTENCE(space->warnings,
                     "The model has no entry 'port', so further ports take no area.");
    ADD_SENTENCE(
        space->assumptions,
        "A port moves one element a cycle. Each after a memory's first is one more bank, and no "
        "two accesses are taken to need the same bank at once.");
}

DesignSpace *design_space_new(const Profile *profile, const Model *model, GError **error)
{
    DesignSpace *space = g_new(DesignSpace, 1);
    *space = (DesignSpace){estimate_new(profile, model),
                           .warnings = g_ptr_array_new_with_free_func(g_free),
                           .assumptions = g_ptr_array_new_with_free_func(g_free)};
    space->resources = resources_new(space->estimate);
    TimedGraph *timed = timed_graph_new(space->estimate, space->resources, error);
    if (!timed) {
        design_space_free(space);
        return NULL;
    }
    for (FigureKind kind = 0; kind < FIGURE_KINDS; kind++)
        space->has_figure[kind] = model_has_figure(model, kind);
    space->calls = timed_call_count(timed);
    space->state = carried_state_find(timed, space->resources->len);
    space->graph = task_graph_new(timed, space->resources);
    timed_graph_free(timed);
    space->scheduler = list_scheduler_new(space->graph);
    space->unlimited = g_new(uint32_t, space->resources->len + 1);
    for (uint32_t i = 0; i < space->resources->len; i++)
        space->unlimited[i] = UNLIMITED;
    space->fastest = list_scheduler_run(space->scheduler, space->unlimited);
    check_coverage(space);
    check_latencies(space);
    check_sizes(space);
    if (!profile->complete && !call_limit_is_only_reason(profile))
        doubt(space, "the run was cut short, perhaps in a call");
    return space;
}

void design_space_free(DesignSpace *space)
{
    if (!space)
        return;
    list_scheduler_free(space->scheduler);
    task_graph_free(space->graph);
    g_array_unref(space->resources);
    estimate_free(space->estimate);
    g_free(space->unlimited);
    g_free(space->state.uses);
    g_free(space->part);
    g_free(space->doubt);
    g_ptr_array_unref(space->warnings);
    g_ptr_array_unref(space->assumptions);
    g_free(space);
}

double design_space_mean(const DesignSpace *space, const Schedule *schedule)
{
    return (double)schedule->total / space->calls * space->scale;
}

double design_space_worst(const DesignSpace *space, const Schedule *schedule)
{
    return (double)schedule->worst * space->scale;
}

/* Returns the cycles that a mean call takes at least. */
static double least_cycles(const DesignSpace *space, const Schedule *schedule)
{
    return (double)schedule->total /
           (space->is_typical ? space->calls : MAX(run_calls(space), space->calls));
}

static char *explain_unknown(const DesignSpace *space, const Schedule *schedule, bool is_within)
{
    const Profile *profile = space->estimate->data_path;
    if (space->doubt)
        return g_strdup(space->doubt);
    if (is_within && !profile->graph.is_cut && space->calls < profile->calls &&
        !has_grouped_calls(space))
        return g_strdup_printf(
            "%s. These first calls fit, and a run with --calls %u judges just those", space->part,
            space->calls);
    if (is_within || !space->is_typical)
        return g_strdup(space->part);
    g_autofree char *worst = display_count(schedule->worst);
    return g_strdup_printf(
        "the mean call does, but the slowest takes %s cycles, so calls would have to queue", worst);
}

Verdict design_space_judge(const DesignSpace *space, const Schedule *schedule, double budget,
                           char **reason)
{
    if (is_over_budget(least_cycles(space, schedule), budget))
        return VERDICT_TOO_SLOW;
    const bool is_within = !is_over_budget((double)schedule->worst, budget);
    if (is_within && !space->doubt && !space->part)
        return VERDICT_FITS;
    if (reason)
        *reason = explain_unknown(space, schedule, is_within);
    return VERDICT_UNKNOWN;
}
