/* The roofline chart of a sized design. */
#pragma once

#include "reports/charts/charts.h"

ChartBuilder charts_roofline;
