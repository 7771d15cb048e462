/* The part of a profile that holds jumps, call edges, software operations and the functions' calls
 * and inclusive costs. Those rows hold the counters of every other part, so profile.h declares
 * them. */
#pragma once

#include "reports/profile/schema/schema.h"

extern const ProfilePart call_graph_part;
