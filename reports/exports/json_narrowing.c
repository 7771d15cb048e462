#include "reports/exports/json_narrowing.h"

#include "reports/exports/json_values.h"
#include "reports/models/narrowing.h"

static json_t *narrow_unit_json(const NarrowUnit *unit)
{
    json_t *bits = json_array(), *full = json_object(), *narrow = json_object();
    for (uint32_t i = 0; i < unit->bits.count; i++)
        json_array_append_new(bits, count_json(unit->bits.items[i]));
    for (FigureKind kind = 0; kind < FIGURE_KINDS; kind++) {
        if (!unit->full[kind].basis)
            continue;
        json_object_set_new(full, model_figure_key(kind), json_real(unit->full[kind].value));
        json_object_set_new(narrow, model_figure_key(kind), json_real(unit->narrow[kind].value));
    }
    return json_pack("{ss ss so so so so}", "op", unit->op, "type", unit->type, "count",
                     count_json(unit->count), "bits", bits, "full", full, "narrow", narrow);
}

void set_narrowing(json_t *estimate, const Profile *profile, const Model *model)
{
    g_autoptr(Narrowing) narrowing = narrowing_new(profile, model);
    if (!narrowing)
        return;
    json_t *units = json_array();
    for (uint32_t i = 0; i < narrowing->units->len; i++)
        json_array_append_new(units,
                              narrow_unit_json(&g_array_index(narrowing->units, NarrowUnit, i)));
    json_object_set_new(estimate, "narrowing",
                        json_pack("{ss sb sf so}", "caveat", NARROWING_CAVEAT, "is_data_path",
                                  narrowing->is_data_path, "saved_pj", narrowing->saved_pj.value,
                                  "units", units));
}
