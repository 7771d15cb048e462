#include "reports/schedule/design.h"

#include "reports/schedule/named_limits.h"

#include <string.h>

/* With no more than this many times the critical path's cycles, more hardware is of little use. */
#define NEAR_CRITICAL_PATH 1.05

void design_add_resource(const DesignSpace *space, uint32_t index, uint32_t count,
                         EstimateSum *sums)
{
    const Model *model = space->estimate->model;
    const Resource *resource = resource_at(space->resources, index);
    const uint32_t priced = resource_priced(resource, count);
    for (FigureKind kind = FIGURE_AREA; kind < FIGURE_KINDS; kind++) {
        if (!space->has_figure[kind])
            continue;
        if (priced)
            estimate_sum_add(&sums[kind], priced, resource->entry->figures[kind]);
        if (resource->memory)
            estimate_sum_add(&sums[kind], (double)resource->memory->object->size,
                             model_entry(model, "d1", NULL)->figures[kind]);
    }
}

Design *design_new(const DesignSpace *space, uint32_t *counts)
{
    const Estimate *estimate = space->estimate;
    const Schedule *schedule = list_scheduler_run(space->scheduler, counts);
    Design *design = g_new(Design, 1);
    *design = (Design){space, counts, schedule, design_space_mean(space, schedule),
                       design_space_worst(space, schedule)};
    design->size = (double)estimate->storage_bytes *
                   size_of_entry(estimate->model, model_entry(estimate->model, "d1", NULL));
    for (uint32_t i = 0; i < space->resources->len; i++) {
        const Resource *resource = resource_at(space->resources, i);
        design_add_resource(space, i, counts[i], design->resources);
        design->size += resource_priced(resource, counts[i]) * resource->size;
    }
    return design;
}

void design_free(Design *design)
{
    if (!design)
        return;
    g_free(design->counts);
    g_free(design);
}

double design_busy(const Design *design, uint32_t resource)
{
    const DesignSpace *space = design->space;
    const double busy =
        (double)space->graph->uses[resource] * resource_at(space->resources, resource)->interval;
    return busy / design->counts[resource] / (double)MAX(design->schedule->total, 1);
}

double design_energy_pj(const Design *design)
{
    const Estimate *estimate = design->space->estimate;
    return estimate->energy_pj / (double)MAX(estimate->profile->calls, 1);
}

double design_power_mw(const Design *design, double clock_hz)
{
    return design_energy_pj(design) * clock_hz / MAX(design->cycles, 1) / 1e9;
}

GPtrArray *design_bottlenecks(const Design *design, const uint32_t *limits)
{
    const DesignSpace *space = design->space;
    GPtrArray *names = g_ptr_array_new();
    if ((double)design->schedule->total <= NEAR_CRITICAL_PATH * (double)space->fastest->total)
        return names;
    /* In the design's own schedule, tasks may wait for an unnamed resource before a named one. */
    const Schedule *schedule = list_scheduler_run(space->scheduler, limits);
    double most = 0;
    for (uint32_t i = 0; i < space->resources->len; i++)
        if (limits[i] != UNLIMITED && schedule->uses[i].delay)
            most = MAX(most, design_busy(design, i));
    for (uint32_t i = 0; i < space->resources->len; i++)
        if (limits[i] != UNLIMITED && design_busy(design, i) >= most)
            g_ptr_array_add(names, resource_at(space->resources, i)->name);
    return names;
}

double design_interval(const Design *design, const uint32_t *limits)
{
    const DesignSpace *space = design->space;
    double interval = space->state.recurrence;
    for (uint32_t i = 0; i < space->resources->len; i++)
        interval = MAX(interval, space->state.uses[i] * resource_at(space->resources, i)->interval /
                                     limits[i]);
    return MAX(MIN(interval * space->scale, design->cycles), 1);
}

char *design_options(const Design *design)
{
    GString *options = g_string_new(NULL);
    for (int are_memories = 0; are_memories <= 1; are_memories++) {
        g_autofree char *list =
            named_limits_format(design->space->resources, design->counts, are_memories);
        if (!list)
            continue;
        const bool is_plain = !list[strspn(list, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.,=:")];
        g_autofree char *quoted = is_plain ? g_strdup(list) : g_shell_quote(list);
        g_string_append_printf(options, "%s%s %s", options->len ? " " : "",
                               are_memories ? "--ports" : "--units", quoted);
    }
    return g_string_free(options, false);
}

char *design_summary(const Design *design)
{
    const DesignSpace *space = design->space;
    GString *text = g_string_new(NULL);
    for (uint32_t i = 0; i < space->resources->len; i++) {
        const uint32_t index = (space->estimate->memories->len + i) % space->resources->len;
        if (design->counts[index] > 1)
            g_string_append_printf(text, "%s%s=%u", text->len ? " " : "",
                                   resource_at(space->resources, index)->name,
                                   design->counts[index]);
    }
    return g_string_free(text->len ? text : g_string_append(text, "one of each"), false);
}
