/* The tables of --cache: the totals, and the instructions that missed. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind cache_tables[];
