/* Records the least and greatest operands and results of each arithmetic instruction, for
 * --ranges. */
#pragma once

#include "driver/record/analysis.h"

extern const Analysis ranges_analysis;
