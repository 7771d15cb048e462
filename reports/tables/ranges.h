/* The tables of --ranges: the values of each arithmetic instruction, and what narrower units would
 * save. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind range_tables[];
