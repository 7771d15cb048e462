/* A scatter chart of heap blocks' accesses against their sizes. */
#pragma once

#include "reports/charts/chart.h"

ChartBuilder charts_allocations;
