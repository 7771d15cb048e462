/* The tables of system calls and vDSO calls. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind system_call_tables[];
