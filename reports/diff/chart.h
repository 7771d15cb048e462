/* The chart of a diff. */
#pragma once

#include "reports/charts/charts.h"

/* For plot_chart(), with a Diff as the subject. */
bool diff_chart(Chart *chart, const void *subject);
