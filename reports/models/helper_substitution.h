/* Lets a model price the operations that helper functions did as if the hardware had them. */
#pragma once

#include "reports/profile/profile.h"

/* Returns a copy of the profile in which the software operations replace their helpers'
 * instructions, accesses and tables. The critical path is unchanged. Returns NULL if there are no
 * software operations, or if software_is_accounted_for() is false. */
Profile *software_substitute(const Profile *profile);
