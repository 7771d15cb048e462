/* The tables of what a cost model estimates. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind hardware_tables[];
