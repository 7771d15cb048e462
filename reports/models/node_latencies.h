/* The cycles that each kind of node in a profile's graph adds to a loop's recurrence. */
#pragma once

#include "reports/models/hardware_options.h"
#include "reports/profile/profile.h"

/* Returns the first model's latency for each kind, or PROFILE_NONE where it has none. Returns NULL
 * without a model or a graph. The caller frees the array. */
uint32_t *node_latencies(const Profile *profile, const HardwareOptions *hardware);
