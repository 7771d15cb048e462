/* A heat map of the hottest structs. */
#pragma once

#include "reports/charts/charts.h"

ChartBuilder charts_fields;
