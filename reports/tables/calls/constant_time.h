/* The tables of --constant-time. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind constant_time_tables[];
