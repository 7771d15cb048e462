/* A chart of accesses over the offsets of the most accessed data objects. */
#pragma once

#include "reports/charts/chart.h"

ChartBuilder charts_offsets;
