/* How the rest of this module finds inlined copies, and their entries in DWARF. */
#pragma once

#include "driver/symbols/dwarf/scopes.h"
#include "driver/symbols/inlined/inlined_copy.h"

/* An inlined copy, and where it lies. */
typedef struct InlinedSubroutine {
    Dwarf_Die die;
    const struct InlinedSubroutine *outer; /* NULL directly in the function */
    DwarfUnit *unit;
    const Function *host;  /* the part of that function which is called, or NULL */
    const char *host_name; /* its name */
} InlinedSubroutine;

/* Calls `visit` for every inlined copy, outer ones first. */
typedef void InlinedVisitor(const InlinedSubroutine *subroutine, void *context);
void inlined_visit_all(Binary *binary, InlinedVisitor *visit, void *context);

/* The symbol of the function that was copied, or NULL. Better than scopes_symbol() where GCC gives
 * a static C++ function none, but has left code of its own. */
const char *inlined_symbol(Binary *binary, const InlinedSubroutine *subroutine);
Dwarf_Die inlined_die(const InlinedCopy *copy);
/* NULL if the copy has no name, or no function holds it. */
const InlinedCopy *inlined_copy(Binary *binary, const InlinedSubroutine *subroutine);

/* Returns the copy that inlined_copy() has made for the entry, or NULL if it has made none. */
const InlinedCopy *inlined_known_copy(const Binary *binary, const Dwarf_Die *die);
