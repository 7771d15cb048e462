/* The analysis of --stalls: failed store forwarding, and denormal operands. */
#pragma once

#include "driver/record/analysis.h"

extern const Analysis stalls_analysis;
