/* The table of data objects. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind object_tables[];

/* A chart is drawn from this. */
TableBuilder tables_objects;
