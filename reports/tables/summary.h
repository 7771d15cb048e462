/* The summary: what ran, the totals, and all that qualifies them. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind summary_tables[];
