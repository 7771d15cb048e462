/* The tables of --reuse: the distances, the misses for each size of cache, and where the long
 * distances are. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind reuse_tables[];
