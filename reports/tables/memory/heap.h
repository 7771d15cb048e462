/* The tables of heap blocks. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind heap_tables[];
