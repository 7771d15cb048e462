/* The table with which a report opens: the few things that stand out, each with its place and the
 * option that shows more. docs/reports.md lists what it takes to stand out. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind finding_tables[];
