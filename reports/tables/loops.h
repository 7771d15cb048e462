/* The table of loops. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind loop_tables[];
