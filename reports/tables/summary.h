/* The summary table: what ran, its totals, and the notes that qualify them. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind summary_tables[];
