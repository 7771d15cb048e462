/* The registry of analyses. */
#pragma once

#include "driver/record/analysis.h"

/* The array ends in NULL. */
extern const Analysis *const analysis_registry[];
