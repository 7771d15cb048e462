/* The tables of --branch: the totals, and the branches that were mispredicted. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind branch_tables[];
