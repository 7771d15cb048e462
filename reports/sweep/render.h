/* Shows a sweep that has been fitted. */
#pragma once

#include "reports/report/report.h"
#include "reports/sweep/sweep.h"

/* `options->tables` may hold these names, and "all". The array ends in NULL. */
extern const char *const sweep_table_names[];

void sweep_render(const Sweep *sweep, const ReportOptions *options, GString *out);
