#include "reports/schedule/accelerator.h"

#include "reports/schedule/explore.h"
#include "reports/schedule/named_limits.h"
#include "reports/schedule/search.h"

static void free_accelerator(gpointer data)
{
    Accelerator *accelerator = data;
    if (!accelerator)
        return;
    g_clear_pointer(&accelerator->designs, g_ptr_array_unref);
    design_free(accelerator->limited);
    design_free(accelerator->sized);
    design_space_free(accelerator->space);
    g_free(accelerator->limits);
    g_ptr_array_unref(accelerator->warnings);
    g_free(accelerator);
}

static Accelerator *new_accelerator(const HardwareOptions *hardware, const Profile *profile,
                                    const Model *model, GError **error)
{
    Accelerator *accelerator = g_new(Accelerator, 1);
    *accelerator = (Accelerator){
        .space = design_space_new(profile, model, error),
        .warnings = g_ptr_array_new_with_free_func(g_free),
        .clock_hz = hardware->clock_hz > 0 ? hardware->clock_hz : DEFAULT_CLOCK_HZ,
        .budget = hardware->rate > 0 ? hardware->clock_hz / hardware->rate : 0,
    };
    if (accelerator->space)
        accelerator->limits = named_limits_apply(
            hardware->limits, model, accelerator->space->resources, accelerator->warnings, error);
    if (accelerator->limits)
        return accelerator;
    free_accelerator(accelerator);
    return NULL;
}

bool accelerators_prepare(HardwareOptions *hardware, const Profile *profile, GError **error)
{
    hardware->accelerators = NULL;
    const bool has_graph = profile->has[PART_GRAPH] && profile->has[PART_DATA_PATH];
    if (!has_graph && hardware_wants_schedule(hardware)) {
        g_set_error(error, MODEL_ERROR, 0,
                    "--units, --ports and --explore need the graph of the data path, but there is "
                    "none; record at least one call, in a single process");
        return false;
    }
    if (!hardware->models || !has_graph)
        return true;
    g_autoptr(GPtrArray) accelerators = g_ptr_array_new_with_free_func(free_accelerator);
    for (uint32_t i = 0; i < hardware->models->len; i++) {
        const Model *model = hardware->models->pdata[i];
        Accelerator *accelerator = NULL;
        if (!model_is_cpu(model) &&
            !(accelerator = new_accelerator(hardware, profile, model, error)))
            return false;
        g_ptr_array_add(accelerators, accelerator);
    }
    hardware->accelerators = g_steal_pointer(&accelerators);
    return true;
}

/* Sets `is_least` to whether the search ran to its end. Returns NULL if no design meets the target.
 */
static Design *find_smallest(const DesignSpace *space, const uint32_t *limits, CycleTarget target,
                             bool *is_least)
{
    g_auto(Search) search = search_begin(space->graph, space->scheduler, limits, 1);
    uint32_t *counts = search_smallest(&search, target);
    *is_least = !search_is_spent(&search);
    return counts ? design_new(space, counts) : NULL;
}

const Design *accelerator_schedule(Accelerator *accelerator)
{
    const DesignSpace *space = accelerator->space;
    const Schedule *schedule = list_scheduler_run(space->scheduler, accelerator->limits);
    bool is_least = false;
    if (!accelerator->limited)
        accelerator->limited = find_smallest(
            space, accelerator->limits, (CycleTarget){schedule->total, schedule->worst}, &is_least);
    return accelerator->limited;
}

/* Twice the slack makes sure that a schedule which is judged to fit also meets the target. */
static CycleTarget target_of_budget(const Accelerator *accelerator)
{
    const double cycles =
        accelerator->budget / accelerator->space->scale / ROUNDING_SLACK / ROUNDING_SLACK;
    return (CycleTarget){UINT64_MAX, (uint64_t)MIN(cycles, 0x1p62)};
}

const Design *accelerator_sized(Accelerator *accelerator)
{
    const DesignSpace *space = accelerator->space;
    if (!accelerator->has_sized && accelerator->budget > 0)
        accelerator->sized = find_smallest(space, space->unlimited, target_of_budget(accelerator),
                                           &accelerator->sized_is_least);
    accelerator->has_sized = true;
    return accelerator->sized;
}

const GPtrArray *accelerator_designs(Accelerator *accelerator)
{
    if (accelerator->designs)
        return accelerator->designs;
    Design *wanted =
        accelerator->budget > 0
            ? find_smallest(accelerator->space, accelerator->limits, target_of_budget(accelerator),
                            &accelerator->chosen_is_least)
            : NULL;
    accelerator->designs =
        explore_designs(accelerator_schedule(accelerator), wanted, accelerator->limits);
    design_free(wanted);
    return accelerator->designs;
}

const Design *accelerator_chosen(Accelerator *accelerator)
{
    const GPtrArray *designs = accelerator_designs(accelerator);
    for (uint32_t i = 0; accelerator->budget > 0 && i < designs->len; i++) {
        const Design *design = designs->pdata[i];
        if (design->schedule->worst <= target_of_budget(accelerator).worst)
            return design;
    }
    return NULL;
}

Verdict accelerator_judge(const Accelerator *accelerator, const Design *design)
{
    return accelerator->budget > 0
               ? design_space_judge(accelerator->space, design->schedule, accelerator->budget, NULL)
               : VERDICT_UNKNOWN;
}
