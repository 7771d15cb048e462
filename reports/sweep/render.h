/* Shows a sweep that has been fitted. */
#pragma once

#include "reports/report/report.h"
#include "reports/sweep/sweep.h"

/* The names that `options->tables` may hold, besides "all". Ends in NULL. */
extern const char *const sweep_table_names[];

void sweep_render(const Sweep *sweep, const ReportOptions *options, GString *out);
