/* The tables of --units, --ports and --explore. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind schedule_tables[];
