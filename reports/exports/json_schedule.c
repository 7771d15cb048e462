#include "reports/exports/json_schedule.h"

#include "reports/exports/json_values.h"

#include <math.h>

/* A mean is often a whole number, which a script can then compare as one. */
static json_t *mean_json(double mean)
{
    return mean == floor(mean) && mean < 1e15 ? count_json((uint64_t)mean) : json_real(mean);
}

json_t *memory_json(const EstimateMemory *memory, uint64_t calls)
{
    const Traffic *traffic = &memory->object->traffic;
    const double over = (double)calls;
    return json_pack("{ss so so so so so so so}", "name", memory->object->name, "size",
                     count_json(memory->object->size), "loads",
                     mean_json((double)traffic->loads / over), "stores",
                     mean_json((double)traffic->stores / over), "bytes_read",
                     mean_json((double)traffic->bytes_read / over), "bytes_written",
                     mean_json((double)traffic->bytes_written / over), "energy_pj_per_byte",
                     real_if(memory->each.basis, memory->each.value), "energy_pj",
                     real_if(memory->each.basis, memory->energy_pj / over));
}

static json_t *bottlenecks_json(const Design *design, const uint32_t *limits)
{
    g_autoptr(GPtrArray) names = design_bottlenecks(design, limits);
    return names->len ? sentences_json(names) : json_pack("[s]", "dependences");
}

/* Returns what a schedule and a design have in common. */
static json_t *figures_json(const Accelerator *accelerator, const Design *design,
                            const uint32_t *limits)
{
    const EstimateSum *energy = &design->space->estimate->sums[FIGURE_ENERGY];
    json_t *object = json_pack(
        "{so so so so so so sf so}", "cycles", mean_json(design->cycles), "worst_cycles",
        mean_json(design->worst_cycles), "limited_by", bottlenecks_json(design, limits), "interval",
        design->space->calls > 1 ? mean_json(design_interval(design, limits)) : json_null(),
        "energy_pj", real_if(energy->is_known, design_energy_pj(design)), "power_mw",
        real_if(energy->is_known, design_power_mw(design, accelerator->clock_hz)), "clock_hz",
        accelerator->clock_hz, "fits", verdict_json(accelerator_judge(accelerator, design)));
    set_sums(object, design->resources);
    if (energy->is_partial)
        json_array_append_new(json_object_get(object, "partial"), json_string("energy_pj"));
    return object;
}

json_t *design_json(const Accelerator *accelerator, const Design *design)
{
    const GArray *resources = design->space->resources;
    json_t *object = figures_json(accelerator, design, design->counts);
    json_t *units = json_object(), *ports = json_object();
    for (uint32_t i = 0; i < resources->len; i++)
        json_object_set_new(resource_at(resources, i)->memory ? ports : units,
                            resource_at(resources, i)->name, count_json(design->counts[i]));
    json_object_set_new(object, "units", units);
    json_object_set_new(object, "ports", ports);
    return object;
}

static json_t *usage_json(const Accelerator *accelerator, const Design *design, uint32_t index)
{
    const DesignSpace *space = design->space;
    const Resource *resource = resource_at(space->resources, index);
    json_t *object =
        resource->memory
            ? memory_json(resource->memory, MAX(space->estimate->profile->calls, 1))
            : json_pack("{ss ss ss so sI}", "name", resource->name, "op", resource->op, "type",
                        resource->type, "per_call", mean_json(resource->per_call), "interval",
                        (json_int_t)resource->interval);
    json_object_set_new(object, resource->memory ? "ports" : "count",
                        count_json(design->counts[index]));
    json_object_set_new(object, "is_limited",
                        json_boolean(accelerator->limits[index] != UNLIMITED));
    json_object_set_new(object, "utilization", json_real(design_busy(design, index)));
    EstimateSum sums[FIGURE_KINDS] = {0};
    design_add_resource(space, index, design->counts[index], sums);
    set_sums(object, sums);
    return object;
}

json_t *schedule_json(Accelerator *accelerator)
{
    const DesignSpace *space = accelerator->space;
    const Design *design = accelerator_schedule(accelerator);
    json_t *object = figures_json(accelerator, design, accelerator->limits);
    json_t *units = json_array(), *memories = json_array();
    for (uint32_t i = 0; i < space->resources->len; i++)
        json_array_append_new(resource_at(space->resources, i)->memory ? memories : units,
                              usage_json(accelerator, design, i));
    json_t *warnings = sentences_json(accelerator->warnings);
    for (uint32_t i = 0; i < space->warnings->len; i++)
        json_array_append_new(warnings, json_string(space->warnings->pdata[i]));
    const bool overlaps = space->calls > 1;
    json_object_update_new(
        object,
        json_pack("{so so so sI sf so so so so}", "critical_path_cycles",
                  mean_json(design_space_mean(space, space->fastest)), "state_interval",
                  overlaps ? mean_json(design_interval(design, space->unlimited)) : json_null(),
                  "design_interval",
                  overlaps ? mean_json(design_interval(design, design->counts)) : json_null(),
                  "calls", (json_int_t)space->calls, "scale", space->scale, "units", units,
                  "memories", memories, "warnings", warnings, "assumptions",
                  sentences_json(space->assumptions)));
    return object;
}

void set_designs(json_t *estimate, Accelerator *accelerator)
{
    const GPtrArray *designs = accelerator_designs(accelerator);
    json_t *array = json_array();
    for (uint32_t i = 0; i < designs->len; i++)
        json_array_append_new(array, design_json(accelerator, designs->pdata[i]));
    json_object_set_new(estimate, "designs", array);
    const Design *chosen = accelerator_chosen(accelerator);
    if (accelerator->budget > 0)
        json_object_set_new(estimate, "chosen",
                            chosen ? design_json(accelerator, chosen) : json_null());
}
