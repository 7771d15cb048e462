/* What each instruction of real Arm code costs a core like the Cortex-M4. */
#pragma once

#include "reports/models/estimate_row.h"
#include "reports/profile/profile.h"

/* Adds the operations and steps to `rows`, with nothing but their names and counts, and to
 * `left_out` the operations that come free with another. `warnings` owns the sentences that it
 * gets. */
void arm_itemize(const Profile *profile, GArray *rows, GArray *left_out, GPtrArray *warnings);
