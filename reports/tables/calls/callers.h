/* The tables of which functions called which. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind caller_tables[];
