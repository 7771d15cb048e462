/* Writes a profile in Callgrind's format, for KCachegrind. docs/viewers.md says what each figure
 * means there. */
#pragma once

#include "reports/models/hardware_options.h"
#include "reports/profile/profile.h"

/* Appends a whole file to `out`. `hardware` is ignored. */
void exports_callgrind(const Profile *profile, const HardwareOptions *hardware, GString *out);
