/* The options of the analysis of single accesses: --fields, --cache, those of the
 * access models, and those that adjust them. */
#pragma once

#include "driver/analysis/access_models/access_models.h"
#include "driver/record/analysis.h"

extern const AnalysisOption accesses_options[];

/* Returns the caches that --i1, --d1 and --ll ask for. Their values must have passed the checks. */
ProfileCaches accesses_option_caches(const RecorderOptions *options);
/* Does the same for the settings of the access models. */
ModelSettings accesses_option_models(const RecorderOptions *options);
