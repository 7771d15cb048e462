/* A file's functions, by address and by symbol. */
#pragma once

#include "driver/symbols/elf/symbol_table.h"

/* Returns every function, sorted by address. */
const Function *binary_functions(Binary *binary, size_t *count);
/* Returns the function that covers `address`, or NULL. */
const Function *binary_function_at(Binary *binary, uint64_t address);
/* Returns the function that has exactly this symbol among its names, or NULL. A global symbol wins
 * over a local one. */
const Function *binary_function_by_symbol(Binary *binary, const char *symbol);
/* Returns what reports call the function: its name demangled, and without a clone's suffix. */
const char *binary_function_name(Binary *binary, const Function *function);
/* Adds each symbol that a PLT stub for the function may have in any file. The set owns them. */
void binary_add_stub_names(Binary *binary, const Function *function, GHashTable *names);

/* Returns all code symbols by address. Mere labels are among them, and have no `function`. */
const Symbol *functions_symbols(Binary *binary, size_t *count);
const Symbol *functions_symbols_of(Binary *binary, const Function *function, size_t *count);

/* Returns the function that starts at `address`, or NULL. If no function covers the code there, the
 * user is believed: a new one reaches to the next function, and binary_function_at() finds it. */
const Function *functions_starting_at(Binary *binary, uint64_t address);
