/* Appends the estimates to the profile's JSON. An unknown figure is written as null. */
#include "reports/exports/json.h"

#include "reports/exports/json_narrowing.h"
#include "reports/exports/json_schedule.h"
#include "reports/exports/json_values.h"
#include "reports/models/node_latencies.h"
#include "reports/profile/json/write.h"
#include "reports/schedule/sizing.h"

#include <stdlib.h>

static json_t *row_json(const EstimateRow *row)
{
    static const char *const groups[] = {"operation", "step", "memory"};
    json_t *unit = json_object(), *basis = json_object();
    for (FigureKind kind = 0; kind < FIGURE_KINDS; kind++) {
        const Figure *figure = &row->unit->figures[kind];
        if (!figure->basis)
            continue;
        json_object_set_new(unit, model_figure_key(kind), json_real(figure->value));
        json_object_set_new(basis, model_figure_key(kind),
                            json_string(model_basis_name(figure->basis)));
    }
    return json_pack("{ss ss? so so so ss so so}", "op", row->op, "type", row->type, "count",
                     count_json(row->count), "energy_pj",
                     real_if(estimate_has(row, FIGURE_ENERGY), row->energy_pj), "cycles",
                     real_if(estimate_has(row, FIGURE_CYCLES), row->cycles), "group",
                     groups[row->group], "unit", unit, "basis", basis);
}

static void set_rows(json_t *object, const Estimate *estimate)
{
    json_t *rows = json_array(), *unpriced = json_array(), *left_out = json_array();
    for (uint32_t i = 0; i < estimate->rows->len; i++) {
        const EstimateRow *row = &g_array_index(estimate->rows, EstimateRow, i);
        json_array_append_new(rows, row_json(row));
        json_t *missing = json_array();
        for (FigureKind kind = FIGURE_ENERGY; kind <= FIGURE_CYCLES; kind++)
            if (!estimate_has(row, kind))
                json_array_append_new(missing, json_string(model_figure_key(kind)));
        if (json_array_size(missing))
            json_array_append_new(unpriced,
                                  json_pack("{ss ss? so sO}", "op", row->op, "type", row->type,
                                            "count", count_json(row->count), "missing", missing));
        json_decref(missing);
    }
    for (uint32_t i = 0; i < estimate->left_out->len; i++) {
        const EstimateOmission *row = &g_array_index(estimate->left_out, EstimateOmission, i);
        json_array_append_new(left_out,
                              json_pack("{ss ss? so ss}", "op", row->op, "type", row->type, "count",
                                        count_json(row->count), "role", row->role));
    }
    json_object_set_new(object, "rows", rows);
    json_object_set_new(object, "unpriced", unpriced);
    json_object_set_new(object, "left_out", left_out);
}

static json_t *unit_json(const SizedUnit *unit)
{
    const bool known = unit->needed > 0;
    json_t *needed = known && unit->needed < 1e18 ? count_json((uint64_t)unit->needed)
                                                  : real_if(known, unit->needed);
    return json_pack("{ss ss sf so so so}", "op", unit->op, "type", unit->type, "per_call",
                     unit->per_call, "interval", real_if(known, unit->interval), "load",
                     real_if(known, unit->load), "needed", needed);
}

static json_t *sizing_json(const Sizing *sizing, const Accelerator *accelerator)
{
    const Estimate *estimate = sizing->estimate;
    json_t *units = json_array();
    for (uint32_t i = 0; i < sizing->units->len; i++)
        json_array_append_new(units, unit_json(&g_array_index(sizing->units, SizedUnit, i)));
    json_t *object = json_pack(
        "{sf sf sf so so so sf so ss? so so}", "clock_hz", sizing->clock_hz, "rate", sizing->rate,
        "budget_cycles", sizing->budget, "call_cycles",
        real_if(sizing->has_call_cycles, sizing->call_cycles), "max_rate",
        real_if(sizing->call_cycles > 0, sizing->clock_hz / sizing->call_cycles), "fits",
        verdict_json(sizing->verdict), "bytes_per_second", sizing->bytes_per_second,
        "storage_bytes",
        estimate->storage_source ? count_json(estimate->storage_bytes) : json_null(),
        "storage_source", estimate->storage_source, "power_mw",
        real_if(estimate->sums[FIGURE_ENERGY].is_known, sizing->power_mw), "units", units);
    json_object_set_new(object, "mean_call_instructions", json_real(sizing->mean_instructions));
    json_object_set_new(object, "worst_call_instructions",
                        real_if(sizing->worst_instructions > 0, sizing->worst_instructions));
    json_object_set_new(object, "verdict", json_string(sizing->finding));
    json_object_set_new(object, "design",
                        sizing->design ? design_json(accelerator, sizing->design) : json_null());
    set_sums(object, sizing->resources);
    json_object_set_new(object, "warnings", sentences_json(sizing->warnings));
    return object;
}

static json_t *memories_json(const Estimate *estimate)
{
    json_t *memories = json_array();
    for (uint32_t i = 0; i < estimate->memories->len; i++)
        json_array_append_new(
            memories, memory_json(&g_array_index(estimate->memories, EstimateMemory, i), 1));
    return memories;
}

static json_t *estimate_json(const Profile *profile, const HardwareOptions *hardware,
                             uint32_t index)
{
    const Model *model = hardware->models->pdata[index];
    Accelerator *accelerator = accelerator_of(hardware, index);
    g_autoptr(Estimate) estimate = estimate_new(profile, model);
    json_t *object = json_pack("{ss ss ss sf sf}", "model", model_name(model), "kind",
                               model_is_cpu(model) ? "cpu" : "accelerator", "caveat",
                               ESTIMATE_CAVEAT, "energy_pj", 0.0, "cycles", 0.0);
    set_sums(object, estimate->sums);
    set_rows(object, estimate);
    if (estimate->data_path)
        json_object_set_new(object, "memories", memories_json(estimate));
    set_narrowing(object, profile, model);
    json_object_set_new(object, "warnings", sentences_json(estimate->warnings));
    json_object_set_new(object, "assumptions", sentences_json(estimate->assumptions));
    if (hardware->rate > 0) {
        g_autoptr(Sizing) sizing = sizing_new(estimate, hardware, index);
        json_object_set_new(object, "sizing", sizing_json(sizing, accelerator));
    }
    if (accelerator)
        json_object_set_new(object, "schedule", schedule_json(accelerator));
    if (accelerator && hardware->explore)
        set_designs(object, accelerator);
    return object;
}

/* Takes ownership of `value`. Numbers get fifteen digits, which hides rounding errors such as that
 * of 0.1 * 3. */
static void append_member(GString *out, const char *key, json_t *value)
{
    char *text = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    g_autoptr(GString) indented = g_string_new(text);
    g_string_replace(indented, "\n", "\n  ", 0);
    g_string_append_printf(out, ",\n  \"%s\": %s", key, indented->str);
    free(text);
    json_decref(value);
}

static json_t *cpu_json(const Profile *profile, const CpuEstimate *estimate)
{
    json_t *blocks = json_array();
    for (uint32_t i = 0; i < estimate->blocks->len; i++) {
        const CpuBlock *block = &g_array_index(estimate->blocks, CpuBlock, i);
        json_array_append_new(blocks, json_pack("{so so so so}", "first", count_json(block->first),
                                                "instructions", count_json(block->length), "runs",
                                                count_json(block->runs), "cycles_each",
                                                real_if(block->cycles > 0, block->cycles)));
    }
    return json_pack("{ss so so so}", "name", estimate->cpu, "cycles",
                     real_if(estimate->simulated > 0, estimate->cycles), "instructions_left_out",
                     count_json(profile->totals.instructions - estimate->simulated), "blocks",
                     blocks);
}

void exports_json(const Profile *profile, const HardwareOptions *hardware, GString *out)
{
    const GPtrArray *models = hardware->models;
    Profile shown = *profile;
    if (models)
        shown.has[PART_TIMED_PATH] = estimate_path_is_timed_by(profile, models->pdata[0]);
    g_autofree uint32_t *latencies = node_latencies(profile, hardware);
    profile_to_open_json(&shown, latencies, out);
    if (hardware->cpu)
        append_member(out, "cpu", cpu_json(profile, hardware->cpu));
    if (models)
        append_member(out, "estimate", estimate_json(profile, hardware, 0));
    if (models && models->len > 1) {
        json_t *others = json_array();
        for (uint32_t i = 1; i < models->len; i++)
            json_array_append_new(others, estimate_json(profile, hardware, i));
        append_member(out, "estimates", others);
    }
    g_string_append(out, "\n}\n");
}
