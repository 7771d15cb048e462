/* The chart of the designs that --explore found. */
#pragma once

#include "reports/charts/chart.h"

ChartBuilder charts_designs;
