/* A profile in the formats of other tools' viewers. docs/viewers.md says what each figure means
 * there. Each function appends a whole file to `out`, and has no use for the hardware. */
#pragma once

#include "reports/models/hardware.h"
#include "reports/profile/profile.h"

void exports_callgrind(const Profile *profile, const Hardware *hardware, GString *out);
/* A profile without the heap has no blocks. */
void exports_dhat(const Profile *profile, const Hardware *hardware, GString *out);
