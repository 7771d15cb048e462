/* The options of the analysis of single accesses: --fields, --cache and those that adjust them. */
#pragma once

#include "driver/record/analysis.h"

extern const AnalysisOption accesses_options[];

/* Returns the caches that --i1, --d1 and --ll ask for. Their values must have passed the checks. */
ProfileCaches accesses_option_caches(const RecorderOptions *options);
