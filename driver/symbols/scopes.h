/* DWARF's functions, and the copies of others that were inlined into them. */
#pragma once

#include "driver/symbols/debug_info.h"

#define FOR_EACH_CHILD(child, parent)                                                              \
    for (bool more = dwarf_child(parent, &(child)) == 0; more;                                     \
         more = dwarf_siblingof(&(child), &(child)) == 0)

/* The entry of the function that holds the code at `address`; false if there is none. */
bool scopes_function_at(Binary *binary, uint64_t address, Dwarf_Die *function);

/* The entries (Dwarf_Die) of the inlined copies at `address`, innermost first, and then that of
 * the function. The caller frees the array. */
GArray *scopes_at(Binary *binary, uint64_t address);

/* The symbol of a function or inlined copy. Where DWARF gives none, as for C and for GCC's static
 * C++ functions, it is the name with its namespaces and classes. NULL if unknown. One function
 * gives the same pointer each time. */
const char *scopes_symbol(Binary *binary, Dwarf_Die *function);
/* The file that defines it, or NULL. */
const char *scopes_defining_file(Binary *binary, Dwarf_Die *function);

/* The code of its own that a unit has for an inlined function, or NULL. */
const Function *scopes_own_code(Binary *binary, Unit *unit, Dwarf_Die *copy);

/* An inlined copy, and where it lies. */
typedef struct Nest {
    Dwarf_Die die;
    const struct Nest *outer; /* NULL directly in the function */
    Unit *unit;
    const Function *host; /* the part of that function which is called, or NULL */
    const char *holder;   /* its name */
} Nest;

/* Calls `visit` for every inlined copy, outer ones first. */
typedef void InlinedVisitor(const Nest *nest, void *context);
void scopes_visit_inlined(Binary *binary, InlinedVisitor *visit, void *context);
