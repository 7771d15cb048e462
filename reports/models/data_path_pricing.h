/* What an accelerator pays for in a profile that has PART_DATA_PATH. */
#pragma once

#include "reports/models/estimate_types.h"
#include "reports/models/model.h"
#include "reports/profile/profile.h"

/* Returns the data path's ProfileOperations. Where the model has an entry for fma, a fused product
 * and its sum are one of those. */
GArray *data_path_operations(const Profile *profile, const Model *model);

/* Returns the bytes that all the memories hold. */
uint64_t data_path_storage(const Profile *profile);

/* Appends an EstimateMemory for each memory, with the energy of its size if `by_size`, and
 * otherwise that of d1. Sets `mean` to the model's d1 with their mean energy, and returns the bytes
 * moved. */
uint64_t data_path_price_memories(const Profile *profile, const Model *model, bool by_size,
                                  GArray *memories, ModelEntry *mean);
