/* The roofline chart of a sized design. */
#pragma once

#include "reports/charts/chart.h"

ChartBuilder charts_roofline;
