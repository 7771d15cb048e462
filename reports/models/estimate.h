/* A first-order estimate multiplies a profile's counts by a model's unit costs. It borrows from
 * both. */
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
    double interval; /* Each operation keeps the unit busy for this many cycles; 0 means unknown. */
} EstimateUnit;

typedef struct {
    double value;
    bool is_known;   /* The model has the figure for at least one term of the sum. */
    bool is_partial; /* The model lacks the figure for some term, so the true sum is larger. */
} EstimateSum;

typedef struct {
    /* This is the profile that is priced: `substitute` if there is one, and otherwise the one
     * given. */
    const Profile *profile;
    /* In this copy, operations replace the helper functions that did them. It may be NULL. */
    Profile *substitute;
    /* This is the profile given, if the model is of an accelerator and the profile has
     * PART_DATA_PATH, which is then what is priced. Otherwise it is NULL. */
    const Profile *data_path;
    const Model *model;
    GArray *rows;     /* Every EstimateRow is here, priced or not, with the most energy first. */
    GArray *left_out; /* EstimateOmission */
    GArray *units;    /* Each is an EstimateUnit. A CPU has none. */
    /* With `data_path`, each of its memories has an EstimateMemory, in the same order. The row "d1"
     * is their sum, and its unit cost is `mean_memory`. */
    GArray *memories;
    ModelEntry mean_memory;
    double bytes; /* So many bytes are read or written. */

    /* These sum the rows, so the cycles assume that nothing runs in parallel. */
    double energy_pj, cycles;
    uint32_t unpriced; /* This many rows lack their energy or cycles, and so make a sum too low. */
    /* The sums are indexed by FigureKind; FIGURE_INTERVAL is unused. Resources are those of one
     * unit of each kind, plus the memory. */
    EstimateSum sums[FIGURE_KINDS];

    uint64_t storage_bytes;
    /* This is "working set" or "blocks and globals", or NULL if the storage is unknown. */
    const char *storage_source;
    GPtrArray *warnings;    /* These sentences (char *) say why the sums may be far off. */
    GPtrArray *assumptions; /* These sentences (char *) say what the estimate takes for granted. */
} Estimate;

/* Adds a sentence to an array of warnings or assumptions. */
#define ADD_SENTENCE(sentences, ...) g_ptr_array_add(sentences, g_strdup_printf(__VA_ARGS__))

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
