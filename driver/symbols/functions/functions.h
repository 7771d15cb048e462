/* What patterns need from the table of functions, beyond binary.h. */
#pragma once

#include "driver/symbols/elf/symbol_table.h"

void function_table_free(FunctionTable *table);

/* Every name of every function, by address, among labels that have no `function`. */
const Symbol *functions_symbols(Binary *binary, size_t *count);
/* Those of one function. */
const Symbol *functions_symbols_of(Binary *binary, const Function *function, size_t *count);

/* The function that starts at `address`. If that is code which no function covers, the user is
 * believed: a function is made, reaching to the next one, and binary_function_at then finds it. */
const Function *functions_starting_at(Binary *binary, uint64_t address);
