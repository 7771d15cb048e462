/* The tables of strides. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind stride_tables[];
