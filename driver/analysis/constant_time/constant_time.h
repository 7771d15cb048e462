/* Checks that all calls run the same instructions, and access the same addresses. */
#pragma once

#include "driver/record/analysis.h"

extern const Analysis constant_time_analysis;
