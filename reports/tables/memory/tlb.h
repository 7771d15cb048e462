/* The tables of --tlb: the total, and the misses by source line, data object and field. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind tlb_tables[];
