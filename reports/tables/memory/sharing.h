/* The tables of --sharing: the accesses that move cache lines between threads, and their sums. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind sharing_tables[];
