/* Narrows a saved profile to one function and its callees, for `report --func`.
 *
 * A profile counts each instruction over the whole run, not for each caller. So a callee that also
 * ran for other code cannot keep its instructions. The totals are still exact, since the function's
 * inclusive cost is known: one row stands for all such callees. */
#pragma once

#include "reports/profile/profile.h"

/* The function and the opcode of that row. */

/* Returns a new profile. `source` is what messages call the old one. */
Profile *profile_narrow(const Profile *profile, const char *function, const char *source,
                        GError **error);
