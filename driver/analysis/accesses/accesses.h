/* The analysis of single accesses, which serves --cache, --fields and --trace. */
#pragma once

#include "driver/record/analysis.h"

extern const Analysis accesses_analysis;
