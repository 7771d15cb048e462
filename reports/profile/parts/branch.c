#include "reports/profile/parts/branch.h"

#include "reports/profile/schema/keys.h"

static const SchemaField predictors_keys[] = {
    MEMBER(COUNT, ProfilePredictors, counters, SETTING),
    MEMBER(COUNT, ProfilePredictors, history_bits, SETTING),
    MEMBER(COUNT, ProfilePredictors, targets, SETTING),
};
static const Schema predictors_schema = SCHEMA(ProfilePredictors, predictors_keys);

static const SchemaField data_keys[] = {
    SUBOBJECT("predictors", &predictors_schema),
};

static const SchemaField counter_keys[] = {
    FIELD(COUNT, "branch_mispredicts", BranchCounters, mispredicts,
          .title = "Mispredicted branches"),
    MEMBER(COUNT, BranchCounters, indirect_branches),
    MEMBER(COUNT, BranchCounters, indirect_mispredicts, .title = "Mispredicted indirect branches"),
};

const ProfilePart branch_part = {
    .name = "mispredictions",
    .option = "--branch",
    .marker = "predictors",
    .data = SCHEMA(ProfilePredictors, data_keys),
    .counters = SCHEMA(BranchCounters, counter_keys),
    .settings = "predictors",
};
