/* The tables of --cpu. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind cpu_tables[];
