/* The tables that count instructions by where they ran: functions, source lines and threads. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind code_tables[];

/* A chart is drawn from this. */
TableBuilder tables_functions;
/* This gives the annotated source of each file. */
SeriesBuilder tables_source;
