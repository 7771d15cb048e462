/* Finds the DWARF entries of functions, and of the copies that were inlined into them. */
#pragma once

#include "driver/symbols/dwarf/debug_info.h"

#define FOR_EACH_CHILD(child, parent)                                                              \
    for (bool more = dwarf_child(parent, &(child)) == 0; more;                                     \
         more = dwarf_siblingof(&(child), &(child)) == 0)

bool scopes_is_block(int tag);
bool scopes_language_is_c(int language);
bool scopes_language_is_fortran(int language);
/* Follows abstract origins and specifications to the entry that stands where the source declares a
 * function, variable or type. */
Dwarf_Die scopes_declaration(const Dwarf_Die *entry);

typedef struct {
    Span span;
    Dwarf_Die die;
} Subprogram;

/* Returns a Subprogram for each range of each function in the unit, sorted by address. */
GArray *scopes_subprograms(Binary *binary, DwarfUnit *unit);
/* Finds the entry of the function that holds the code at `address`, or returns false. */
bool scopes_function_at(Binary *binary, uint64_t address, Dwarf_Die *function);

/* Returns the entries (Dwarf_Die) of the inlined copies at `address`, innermost first, and then
 * that of the function. The caller frees the array. */
GArray *scopes_at(Binary *binary, uint64_t address);

/* Returns the symbol of a function or inlined copy, or NULL. DWARF gives no symbol for C or for
 * GCC's static C++ functions; the result is then the name with its namespaces and classes. One
 * function gives the same pointer each time. */
const char *scopes_symbol(Binary *binary, Dwarf_Die *function);
/* Returns the demangled form of scopes_symbol(). */
const char *scopes_source_name(Binary *binary, Dwarf_Die *function);
/* Returns the path of the file that defines the function, or NULL. */
const char *scopes_defining_file(Binary *binary, Dwarf_Die *function);
