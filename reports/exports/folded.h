/* Writes the call tree as folded stacks, the input of flame graph tools: a line for each calling
 * context, such as "main;parse;next 1234", with the instructions of its last function. */
#pragma once

#include "reports/models/hardware_options.h"
#include "reports/profile/profile.h"

/* Appends a whole file to `out`. `hardware` is ignored. */
void exports_folded(const Profile *profile, const HardwareOptions *hardware, GString *out);
