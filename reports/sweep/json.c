/* docs/sweep.md describes the keys. */
#include "reports/sweep/json.h"

#include <jansson.h>

static json_t *text_json(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

static json_t *point_json(const Sweep *sweep, uint32_t index)
{
    const SweepPoint *point = sweep_point(sweep, index);
    json_t *value = sweep->numeric ? json_integer((json_int_t)point->n) : text_json(point->value);
    if (point->failure)
        return json_pack("{so ss so}", "value", value, "status", "failed", "reason",
                         text_json(point->failure));
    json_t *measures = json_object();
    for (uint32_t m = 0; m < sweep->measures->len; m++) {
        const Measure *measure = sweep->measures->pdata[m];
        json_object_set_new(measures, measure->key,
                            measure->scale == 1 ? json_integer((json_int_t)measure->counts[index])
                                                : json_real(measure_real(measure, index)));
    }
    return json_pack("{so ss so}", "value", value, "status", "ok", "measures", measures);
}

static json_t *fit_json(const Sweep *sweep, const Measure *measure)
{
    const Law *law = &measure->law;
    json_t *terms = json_array();
    for (uint32_t i = law->term_count; i-- > 0;)
        json_array_append_new(terms, json_pack("{sf sf si}", "coefficient",
                                               law->terms[i].coefficient / measure->scale, "power",
                                               law->terms[i].power, "log2_power",
                                               (int)law->terms[i].logs));
    g_autofree char *text = law_text(law, sweep->parameter, measure->scale);
    json_t *fit = json_pack("{ss ss ss? so}", "measure", measure->key, "fit",
                            law_kind_name(law->kind), "law", text, "terms", terms);
    if (law->kind == LAW_EXACT)
        json_object_set_new(fit, "confirmed_by", json_integer(law->confirmations));
    if (law->kind == LAW_APPROXIMATE)
        json_object_set_new(fit, "error_percent", json_real(100 * law->error));
    return fit;
}

/* Most JSON readers round a large number, so an exact prediction is also given as a string. */
static json_t *prediction_json(const Measure *measure, uint64_t n)
{
    const Prediction prediction = sweep_predict(measure, n);
    const bool is_integer =
        prediction.kind == LAW_EXACT && measure->scale == 1 && prediction.count <= INT64_MAX;
    json_t *number = is_integer                    ? json_integer((json_int_t)prediction.count)
                     : prediction.kind != LAW_NONE ? json_real(prediction.value)
                                                   : json_null();
    g_autofree char *digits =
        prediction.kind == LAW_EXACT ? sweep_digits(measure, prediction.count, false) : NULL;
    return json_pack("{sI ss ss so ss*}", "value", (json_int_t)n, "measure", measure->key, "fit",
                     law_kind_name(prediction.kind), "predicted", number, "digits", digits);
}

static void append_texts(json_t *array, const GPtrArray *texts)
{
    for (uint32_t i = 0; i < texts->len; i++)
        json_array_append_new(array, text_json(texts->pdata[i]));
}

static int append_json(const char *text, size_t size, void *out)
{
    g_string_append_len(out, text, (gssize)size);
    return 0;
}

void sweep_to_json(const Sweep *sweep, GString *out)
{
    json_t *points = json_array(), *fits = json_array(), *predictions = json_array();
    for (uint32_t i = 0; i < sweep->points->len; i++)
        json_array_append_new(points, point_json(sweep, i));
    for (uint32_t m = 0; sweep->numeric && m < sweep->measures->len; m++)
        json_array_append_new(fits, fit_json(sweep, sweep->measures->pdata[m]));
    for (uint32_t i = 0; i < sweep->targets->len; i++)
        for (uint32_t m = 0; m < sweep->measures->len; m++)
            json_array_append_new(predictions,
                                  prediction_json(sweep->measures->pdata[m],
                                                  g_array_index(sweep->targets, uint64_t, i)));
    json_t *notes = json_array();
    g_autoptr(GPtrArray) caveats = sweep_caveats(sweep);
    append_texts(notes, sweep->notes);
    append_texts(notes, caveats);
    json_t *root =
        json_pack("{ss si sb ss so so so so}", "format", "stepcount-sweep", "version", 1,
                  "complete", sweep_failures(sweep) == 0, "parameter", sweep->parameter, "points",
                  points, "fits", fits, "predictions", predictions, "notes", notes);
    json_dump_callback(root, append_json, out, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    g_string_append_c(out, '\n');
    json_decref(root);
}
