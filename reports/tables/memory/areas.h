/* The tables of memory traffic by area and by global variable. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind area_tables[];
