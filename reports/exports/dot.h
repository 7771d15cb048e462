/* Draws the data path of the hottest loop for Graphviz, with a node for each operation of a static
 * instruction. */
#pragma once

#include "reports/models/hardware_options.h"
#include "reports/profile/profile.h"

/* Appends a whole file to `out`. The first model, if any, picks and times the recurrence. Without a
 * sound graph in the profile, the drawing is empty. */
void exports_dot(const Profile *profile, const HardwareOptions *hardware, GString *out);
