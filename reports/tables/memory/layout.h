/* The tables of struct layouts, and of the advice on them. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind layout_tables[];
