/* The tables of --dataflow: the roles of operations, and the critical path. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind dataflow_tables[];
