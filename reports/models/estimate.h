/* A first-order estimate multiplies a profile's counts by a model's unit costs. It borrows from
 * both. */
#pragma once

#include "reports/models/estimate_types.h"

#define ESTIMATE_CAVEAT                                                                            \
    "This is a first-order estimate: counts times unit costs, with no wires, stalls or leakage."

Estimate *estimate_new(const Profile *profile, const Model *model);
void estimate_free(Estimate *estimate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Estimate, estimate_free)

static inline bool estimate_has(const EstimateRow *row, FigureKind kind)
{
    return row->unit->figures[kind].basis != BASIS_NONE;
}

static inline void estimate_sum_add(EstimateSum *sum, double count, Figure each)
{
    sum->value += count * each.value;
    sum->is_known |= each.basis != BASIS_NONE;
    sum->is_partial |= each.basis == BASIS_NONE;
}

/* Returns the kind of unit that does an operation: an adder also subtracts. The model may have no
 * figures for the unit. Its count is 0. */
EstimateUnit estimate_unit_for(const Model *model, const char *op, const char *type);

/* Tells whether the row is a memory level, or a CPU's loads or stores. */
bool estimate_is_access(const EstimateRow *row);

/* Names a row for a sentence: "mul f32", "load", "dram bytes". The caller frees the name. */
char *estimate_row_name(const EstimateRow *row);
/* Names a row for a table or a chart, where a memory level is "dram traffic (bytes)". */
char *estimate_row_title(const EstimateRow *row);

/* Tells whether the profile has a critical path in cycles that was recorded with this model's
 * latencies. */
bool estimate_path_is_timed_by(const Profile *profile, const Model *model);

static inline bool estimate_has_timed_path(const Estimate *estimate)
{
    return estimate_path_is_timed_by(estimate->profile, estimate->model);
}
