/* Bar charts of instruction classes, operations, functions and cache misses. */
#pragma once

#include "reports/charts/chart.h"

ChartBuilder charts_mix, charts_operations, charts_functions, charts_misses;
