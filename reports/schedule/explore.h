/* Searches for the Pareto designs: those for which no other was found that is both as small and as
 * fast. */
#pragma once

#include "reports/schedule/design.h"

/* Returns the Designs, from the smallest to the fastest. They all have the counts that are not
 * UNLIMITED in `limits`. `fastest` is the design for just those limits. `wanted`, which may be
 * NULL, is a further design to consider. The array has copies of both. */
GPtrArray *explore_designs(const Design *fastest, const Design *wanted, const uint32_t *limits);
