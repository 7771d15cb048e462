/* The analysis that every run has: it gives each instruction its row, with its counts. */
#pragma once

#include "driver/record/analysis.h"

extern const Analysis counts_analysis;
