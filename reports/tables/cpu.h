/* The tables of --cpu: llvm-mca's estimate of the cycles, in total and by basic block. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind cpu_tables[];
