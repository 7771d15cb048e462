/* The tables that count instructions by what they do: operations, classes and opcodes. */
#pragma once

#include "reports/tables/tables.h"

extern const TableKind instruction_mix_tables[];

/* These tables are exported because charts are drawn from them. */
TableBuilder tables_operations, tables_classes;
