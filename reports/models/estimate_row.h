/* The rows of an estimate: what is priced, and what is left out. */
#pragma once

#include "reports/models/entry.h"

typedef enum {
    ESTIMATE_OPERATION,
    ESTIMATE_STEP,   /* what else an instruction does: "load", "taken", "system" */
    ESTIMATE_MEMORY, /* `op` is the level and `type` is "byte" */
} EstimateGroup;

typedef struct {
    EstimateGroup group;
    const char *op, *type; /* a step has no type */
    uint64_t count;
    const ModelEntry *unit;   /* never NULL, though it may have no figures */
    double energy_pj, cycles; /* the count times those, where estimate_has() them; else 0 */
    uint64_t capacity;        /* of a memory level on the chip: the bytes it holds; 0 if unknown */
} EstimateRow;

/* What an accelerator has no need of, or a CPU does in the time of something else. */
typedef struct {
    const char *op, *type; /* `type` is NULL for a class of instructions */
    const char *role;      /* "address", "control", "wiring" or "shared" */
    uint64_t count;
} EstimateOmission;
