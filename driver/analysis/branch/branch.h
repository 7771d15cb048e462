/* The analysis of --branch: simulated branch prediction. */
#pragma once

#include "driver/record/analysis.h"

extern const Analysis branch_analysis;
