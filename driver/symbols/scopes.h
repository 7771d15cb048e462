/* DWARF's functions, and the copies of others that were inlined into them. */
#pragma once

#include "driver/symbols/debug_info.h"

/* The entry of the function that holds the code at `address`; false if there is none. */
bool scopes_function_at(Binary *binary, uint64_t address, Dwarf_Die *function);

/* The symbol of a function or inlined copy. Where DWARF gives none, as for C and for GCC's static
 * C++ functions, it is the name with its namespaces and classes. NULL if unknown. One function
 * gives the same pointer each time. */
const char *scopes_symbol(Binary *binary, Dwarf_Die *function);
/* The file that defines it, or NULL. */
const char *scopes_defining_file(Binary *binary, Dwarf_Die *function);

/* Calls `visit` for every inlined copy, with the name of the function that holds its code. */
typedef void InlinedVisitor(Dwarf_Die *copy, const char *holder, void *context);
void scopes_visit_inlined(Binary *binary, InlinedVisitor *visit, void *context);
