/* The table of --stalls. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind stall_tables[];
