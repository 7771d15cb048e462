/* What an estimate holds: the rows that are priced, those that are left out, and their sums. */
#pragma once

#include "reports/models/model.h"
#include "reports/profile/profile.h"

typedef enum {
    ESTIMATE_OPERATION,
    /* A step is work other than an operation, such as "load", "taken" or "system". */
    ESTIMATE_STEP,
    ESTIMATE_MEMORY, /* In such a row, `op` is the memory level and `type` is "byte". */
} EstimateGroup;

typedef struct {
    EstimateGroup group;
    const char *op, *type; /* The type of a step is NULL. */
    uint64_t count;
    const ModelEntry *unit; /* The unit cost is never NULL, though it may have no figures. */
    /* Each is the count times the unit cost, or 0 if the model has no figure. */
    double energy_pj, cycles;
    uint64_t capacity; /* An on-chip memory level holds this many bytes; 0 means unknown. */
} EstimateRow;

/* A data object, priced as a memory of its own. */
typedef struct {
    const ProfileMemory *object;
    Figure each; /* This is the energy for each byte moved. */
    double energy_pj;
} EstimateMemory;

/* Work that is left out of the estimate, because an accelerator does not need it, or because a CPU
 * does it in the same cycle as other work. */
typedef struct {
    const char *op, *type; /* `type` is NULL for a class of instructions. */
    const char *role;      /* The role is "address", "control", "wiring" or "shared". */
    uint64_t count;
} EstimateOmission;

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
