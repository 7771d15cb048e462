/* Writes a profile in the format of DHAT's viewer. docs/viewers.md says what each figure means
 * there. */
#pragma once

#include "reports/models/hardware_options.h"
#include "reports/profile/profile.h"

/* Appends a whole file to `out`. `hardware` is ignored. If the heap was not recorded, the file has
 * no blocks. */
void exports_dhat(const Profile *profile, const HardwareOptions *hardware, GString *out);
