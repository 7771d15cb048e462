/* The report of --format json: a profile's own keys, followed by its estimates. */
#pragma once

#include "reports/models/hardware_options.h"
#include "reports/profile/profile.h"

/* Appends the report to `out`. Without models or a processor, it is the profile as it is saved. */
void exports_json(const Profile *profile, const HardwareOptions *hardware, GString *out);
