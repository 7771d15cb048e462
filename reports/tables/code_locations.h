/* The tables that count instructions by where they ran: functions, source lines and threads. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind code_location_tables[];

/* This table is exported because a chart is drawn from it. */
TableBuilder tables_functions;
/* Builds the annotated source, with a table for each file. */
SeriesBuilder tables_source;

/* Returns the cost of the code that is in no function, as if that were one. */
ProfileFunction gather_no_function(const Profile *profile);

/* The cost of one source line. Code without line information is summed by function instead. */
typedef struct {
    uint32_t file, line, function;
    Cost cost;
    Counters misses;
} LineCost;

/* Returns a LineCost for each line that ran, ordered by file and line. Those of code without lines
 * come last. */
GArray *gather_line_costs(const Profile *profile);
