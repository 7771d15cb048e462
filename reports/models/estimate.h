/* A first-order estimate: a profile's counts times a model's unit costs. It borrows from both. */
#pragma once

#include "reports/models/estimate_row.h"
#include "reports/models/model.h"
#include "reports/profile/profile.h"

#define ESTIMATE_CAVEAT                                                                            \
    "This is a first-order estimate: counts times unit costs, with no wires, stalls or leakage."

/* A kind of functional unit, and the operations that it does. */
typedef struct {
    const char *op, *type;
    double count;
    const ModelEntry *entry;
    double interval; /* cycles that each keeps it busy; 0 if unknown */
} EstimateUnit;

typedef struct {
    double value;
    bool is_known;   /* the model has the figure for some of the parts */
    bool is_partial; /* and lacks it for some, so that the true sum is larger */
} EstimateSum;

typedef struct {
    const Profile *profile; /* what is priced: the one given, or else `substitute` */
    Profile *substitute;    /* with operations in place of the helpers that did them */
    const Model *model;
    GArray *rows;     /* EstimateRow, priced or not, the most energy first */
    GArray *left_out; /* EstimateOmission */
    GArray *units;    /* EstimateUnit; none for a CPU */

    double energy_pj, cycles; /* the sums of the rows: cycles are those of one thing at a time */
    uint32_t unpriced;        /* rows that lack either, and so make a sum too low */
    /* By FigureKind, but no interval. Resources are for one unit of each kind, and the memory. */
    EstimateSum sums[FIGURE_KINDS];

    uint64_t storage_bytes;
    const char *storage_source; /* "working set", "blocks and globals"; NULL if unknown */
    GPtrArray *warnings;        /* char *: why the sums may be far off */
    GPtrArray *assumptions;     /* char * */
} Estimate;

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

/* Whether it is a memory level, or a CPU's loads or stores. */
bool estimate_is_access(const EstimateRow *row);

/* Names a row for a sentence: "mul f32", "load", "dram bytes". The caller frees the name. */
char *estimate_row_name(const EstimateRow *row);
/* Names a row for a table or a chart, where a memory level is "dram traffic (bytes)". */
char *estimate_row_title(const EstimateRow *row);

/* Whether the profile has a path in cycles that was recorded with this model's latencies. */
bool estimate_path_is_timed_by(const Profile *profile, const Model *model);

static inline bool estimate_has_timed_path(const Estimate *estimate)
{
    return estimate_path_is_timed_by(estimate->profile, estimate->model);
}
