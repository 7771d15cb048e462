/* The tables of what each call cost, and of the stack at its peak. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind per_call_tables[];
