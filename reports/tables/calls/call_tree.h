/* The table of costs by calling context. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind call_tree_tables[];
