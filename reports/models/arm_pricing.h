/* Prices 32-bit Arm code on a core such as the Cortex-M4, instruction by instruction. */
#pragma once

#include "reports/models/estimate_types.h"
#include "reports/profile/profile.h"

/* Appends an EstimateRow to `rows` for each operation and step, with only its name and count set.
 * Operations that share a cycle with another go to `left_out`. `warnings` takes ownership of the
 * sentences that are added to it. */
void arm_itemize(const Profile *profile, GArray *rows, GArray *left_out, GPtrArray *warnings);
