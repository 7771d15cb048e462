/* The table of data objects. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind object_tables[];

/* This table is exported because a chart is drawn from it. */
TableBuilder tables_objects;
