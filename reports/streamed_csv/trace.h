/* Writes accesses and branches as CSV for --trace, a row at a time, in the order in which they
 * happened. */
#pragma once

#include <glib.h>

#include "reports/profile/trace_row.h"

typedef struct TraceCsv TraceCsv;

/* Appends the header to `out`, and keeps `out` for the rows. The caller may empty it at any
 * time. */
TraceCsv *trace_csv_new(GString *out);
void trace_csv_free(TraceCsv *csv);
void trace_csv_add(TraceCsv *csv, const TraceRow *row);
