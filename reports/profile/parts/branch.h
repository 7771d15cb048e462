/* The part of a profile that --branch records: what the simulated branch predictors got wrong. */
#pragma once

#include "reports/profile/schema/schema.h"

/* The sizes of the predictors. */
typedef struct {
    uint64_t counters, history_bits, targets;
} ProfilePredictors;

typedef struct {
    uint64_t mispredicts; /* This counts only conditional branches. */
    uint64_t indirect_branches, indirect_mispredicts;
} BranchCounters;

extern const ProfilePart branch_part;
