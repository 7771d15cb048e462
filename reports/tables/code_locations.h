/* The tables that count instructions by where they ran: functions, source lines and threads. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind code_location_tables[];

/* This table is exported because a chart is drawn from it. */
TableBuilder tables_functions;
/* Builds the annotated source, with a table for each file. */
SeriesBuilder tables_source;
