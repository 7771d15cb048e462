#include "reports/schedule/resource.h"

SizeMeasure size_measure(const Model *model)
{
    if (model_has_figure(model, FIGURE_AREA))
        return SIZE_AREA;
    for (FigureKind kind = FIGURE_DSP; kind < FIGURE_KINDS; kind++)
        if (model_has_figure(model, kind))
            return SIZE_LUTS;
    return SIZE_COUNT;
}

double size_of_entry(const Model *model, const ModelEntry *entry)
{
    const Figure *figures = entry->figures;
    if (size_measure(model) == SIZE_AREA)
        return figures[FIGURE_AREA].value;
    return figures[FIGURE_LUT].value + figures[FIGURE_DSP].value * LUTS_PER_DSP +
           figures[FIGURE_FF].value / FFS_PER_LUT;
}

static double size_of_one(const Model *model, const ModelEntry *entry)
{
    return size_measure(model) == SIZE_COUNT ? 1 : size_of_entry(model, entry);
}

uint32_t resources_find_unit(const GArray *resources, const Model *model, const char *op,
                             const char *type)
{
    const EstimateUnit unit = estimate_unit_for(model, op, type);
    for (uint32_t i = 0; i < resources->len; i++) {
        const Resource *resource = resource_at(resources, i);
        if (g_strcmp0(resource->op, unit.op) == 0 && g_str_equal(resource->type, type))
            return i;
    }
    return PROFILE_NONE;
}

uint32_t resources_add_unit(GArray *resources, const Model *model, const char *op, const char *type)
{
    const uint32_t found = resources_find_unit(resources, model, op, type);
    if (found != PROFILE_NONE)
        return found;
    const EstimateUnit unit = estimate_unit_for(model, op, type);
    const Resource resource = {.name = g_strconcat(unit.op, ".", type, NULL),
                               .op = unit.op,
                               .type = type,
                               .entry = unit.entry,
                               .interval = (uint32_t)MAX(unit.interval, 1),
                               .size = size_of_one(model, unit.entry)};
    g_array_append_val(resources, resource);
    return resources->len - 1;
}

static void clear_resource(gpointer resource)
{
    g_free(((Resource *)resource)->name);
}

GArray *resources_new(const Estimate *estimate)
{
    const Model *model = estimate->model;
    const double calls = (double)MAX(estimate->profile->calls, 1);
    const ModelEntry *port = model_entry(model, "port", NULL);
    GArray *resources = g_array_new(false, false, sizeof(Resource));
    g_array_set_clear_func(resources, clear_resource);
    for (uint32_t i = 0; i < estimate->memories->len; i++) {
        const EstimateMemory *memory = &g_array_index(estimate->memories, EstimateMemory, i);
        const Resource ports = {.name = g_strdup(memory->object->name),
                                .memory = memory,
                                .entry = port,
                                .interval = 1,
                                .per_call =
                                    (double)traffic_accesses(&memory->object->traffic) / calls,
                                .size = size_of_one(model, port)};
        g_array_append_val(resources, ports);
    }
    for (uint32_t i = 0; i < estimate->units->len; i++) {
        const EstimateUnit *unit = &g_array_index(estimate->units, EstimateUnit, i);
        const uint32_t index = resources_add_unit(resources, model, unit->op, unit->type);
        g_array_index(resources, Resource, index).per_call = unit->count / calls;
    }
    return resources;
}
