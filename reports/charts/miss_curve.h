/* The chart of misses against cache size, from the distances that --reuse found. */
#pragma once

#include "reports/charts/chart.h"

ChartBuilder charts_miss_curve;
