/* Sums the profiles of several processes or runs, as if they had run one after another.
 *
 * Rows that describe the same thing are summed, and the first of them gives the description. The
 * key tables say what identifies a row, and what becomes of each member: see MergeRule.
 *
 * `run` is the first profile's, but for `summed`, and `incomplete_reason` is the first that is
 * not a stop at --calls, if there is one. Engines that differ make "mixed". A part is left out, and
 * a note says so, if only some profiles have it, if they differ in its settings, or if a part that
 * it depends on is left out. */
#pragma once

#include "reports/profile/profile.h"

/* Returns a new profile that shares nothing with the inputs. It has rows for the `max_allocations`
 * most accessed heap blocks, and prefers the oldest among equals.
 *
 * Fails with a PROFILE_ERROR if there is no profile, if architectures differ, or if a sum passes
 * 2^63 - 1, which is the most that a saved profile can hold. */
Profile *profile_merge(const Profile *const *profiles, size_t count, uint32_t max_allocations,
                       GError **error);
