/* DWARF's functions, and the copies of others that were inlined into them. */
#pragma once

#include "driver/symbols/dwarf/debug_info.h"

#define FOR_EACH_CHILD(child, parent)                                                              \
    for (bool more = dwarf_child(parent, &(child)) == 0; more;                                     \
         more = dwarf_siblingof(&(child), &(child)) == 0)

bool scopes_is_block(int tag);
/* C has no scopes in its names, not even for a nested function. */
bool scopes_language_is_c(int language);
bool scopes_language_is_fortran(int language);
/* The entry that stands where the source declares a function, variable or type. */
Dwarf_Die scopes_declaration(const Dwarf_Die *entry);

typedef struct {
    Span span;
    Dwarf_Die die;
} Subprogram;

/* Returns a Subprogram for each range of each function in the unit, sorted by address. */
GArray *scopes_subprograms(Binary *binary, DwarfUnit *unit);
/* The entry of the function that holds the code at `address`; false if there is none. */
bool scopes_function_at(Binary *binary, uint64_t address, Dwarf_Die *function);

/* The entries (Dwarf_Die) of the inlined copies at `address`, innermost first, and then that of
 * the function. The caller frees the array. */
GArray *scopes_at(Binary *binary, uint64_t address);

/* The symbol of a function or inlined copy. Where DWARF gives none, as for C and for GCC's static
 * C++ functions, it is the name with its namespaces and classes. NULL if unknown. One function
 * gives the same pointer each time. */
const char *scopes_symbol(Binary *binary, Dwarf_Die *function);
/* That, demangled. */
const char *scopes_source_name(Binary *binary, Dwarf_Die *function);
/* The file that defines it, or NULL. */
const char *scopes_defining_file(Binary *binary, Dwarf_Die *function);
