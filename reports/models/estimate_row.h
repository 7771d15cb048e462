/* The rows of an estimate: what is priced, and what is left out. */
#pragma once

#include "reports/models/entry.h"
#include "reports/profile/parts/data_path.h"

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
