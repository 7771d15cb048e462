/* The chart of a diff. */
#pragma once

#include "reports/charts/chart.h"

/* Builds the chart for plot_chart(). `subject` is a Diff. */
bool diff_chart(Chart *chart, const void *subject);
