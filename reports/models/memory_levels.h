/* Decides how much storage an estimate's hardware has, and which level of its memory serves each
 * byte that is moved. */
#pragma once

#include "reports/models/estimate_types.h"

/* Sets the estimate's `storage_bytes` and `storage_source`, if the profile shows them. */
void memory_levels_find_storage(Estimate *estimate);

/* Appends an EstimateRow to `rows` for each level, with no energy or cycles yet. Sets the
 * estimate's `bytes` and `memories`, and adds its sentences about memory. The storage must have
 * been found. */
void memory_levels_itemize(Estimate *estimate, GArray *rows);
