/* The JSON values that estimates and schedules share. An unknown figure is written as null. */
#pragma once

#include "reports/schedule/design_space.h"

#include <jansson.h>

static inline json_t *count_json(uint64_t count)
{
    return json_integer((json_int_t)MIN(count, INT64_MAX));
}

static inline json_t *real_if(bool known, double value)
{
    return known ? json_real(value) : json_null();
}

static inline json_t *sentences_json(const GPtrArray *sentences)
{
    json_t *array = json_array();
    for (uint32_t i = 0; i < sentences->len; i++)
        json_array_append_new(array, json_string(sentences->pdata[i]));
    return array;
}

/* Sets the sums that the model has figures for, and lists under "partial" those that leave
 * something out. */
static inline void set_sums(json_t *object, const EstimateSum *sums)
{
    json_t *partial = json_array();
    for (FigureKind kind = 0; kind < FIGURE_KINDS; kind++) {
        if (!sums[kind].is_known && !sums[kind].is_partial)
            continue;
        json_object_set_new(object, model_figure_key(kind),
                            real_if(sums[kind].is_known, sums[kind].value));
        if (sums[kind].is_partial)
            json_array_append_new(partial, json_string(model_figure_key(kind)));
    }
    json_object_set_new(object, "partial", partial);
}

static inline json_t *verdict_json(Verdict verdict)
{
    return verdict == VERDICT_UNKNOWN ? json_null() : json_boolean(verdict == VERDICT_FITS);
}
