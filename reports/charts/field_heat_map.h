/* A heat map of the hottest structs. */
#pragma once

#include "reports/charts/chart.h"

ChartBuilder charts_fields;
