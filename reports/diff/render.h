/* Shows a diff as tables, JSON or a chart. */
#pragma once

#include "reports/diff/condition.h"
#include "reports/report/report.h"

/* Returns the names of a diff's tables, separated by ", ". The caller frees the text. */
char *diff_table_names(void);

/* Fails on an unknown table name. If `diff` is not NULL, it also fails on a table that could not be
 * compared. */
bool diff_check_tables(const char *const *names, const Diff *diff, GError **error);

/* Appends the report to `out`. Each DiffCondition in `conditions` must have been judged. */
void diff_render(const Diff *diff, const GPtrArray *conditions, const ReportOptions *options,
                 GString *out);
