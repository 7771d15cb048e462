/* Shows a diff as tables, JSON or a chart. */
#pragma once

#include "reports/diff/gate.h"
#include "reports/report/report.h"

/* Separated by ", ". The caller frees them. */
char *diff_table_names(void);

/* Fails on a name that is no table. With a diff, also on one that it could not compare. */
bool diff_check_tables(const char *const *names, const Diff *diff, GError **error);

/* Appends the report to `out`. The gates (Gate) have been judged. */
void diff_render(const Diff *diff, const GPtrArray *gates, const ReportOptions *options,
                 GString *out);
