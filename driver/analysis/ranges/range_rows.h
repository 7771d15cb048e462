/* Gathers the lanes of each instruction into the profile's ranges, leaving out those of junk. */
#pragma once

#include "driver/analysis/ranges/flow.h"
#include "driver/record/profile_builder.h"

/* `sites` has a LiftedSite or NULL for each id of a site, with its `used_bytes` found. */
void range_rows_write(ProfileBuilder *builder, const GPtrArray *sites);
