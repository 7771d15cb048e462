/* Lets a model price the operations that helper functions did as if the hardware had them. */
#pragma once

#include "reports/profile/profile.h"

/* A copy in which the operations stood for have taken the place of the helpers' instructions, but
 * for the critical path. NULL if there are none, or if they are not accounted for. */
Profile *software_substitute(const Profile *profile);
