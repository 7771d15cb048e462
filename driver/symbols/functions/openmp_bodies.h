/* Up to version 15, Clang names the outlined body of a parallel loop .omp_outlined.N, which does
 * not say which function owns it. Later versions still do so for tasks and reductions. */
#pragma once

#include "driver/symbols/functions/function_table.h"

/* Renames such functions and their symbols to f.omp_outlined.N. Opens DWARF only if there are
 * any. */
void outlined_rename(Binary *binary, FunctionTable *table);
