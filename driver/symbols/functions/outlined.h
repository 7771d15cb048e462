/* Up to version 15, Clang names the body of a parallel loop .omp_outlined.N, which does not say
 * whose it is. Later ones still do so with tasks and reductions. */
#pragma once

#include "driver/symbols/functions/function_table.h"

/* Renames such functions (Function) and their symbols (Symbol) to f.omp_outlined.N. Opens DWARF
 * only if there are any. */
void outlined_rename(Binary *binary, FunctionTable *table);
