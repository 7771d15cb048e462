/* Finds the inlined copies in DWARF, and makes InlinedCopy objects of their entries. */
#pragma once

#include "driver/symbols/dwarf/scopes.h"
#include "driver/symbols/inlined/inlined_copy.h"

/* A DW_TAG_inlined_subroutine entry, with its surroundings. */
typedef struct InlinedSubroutine {
    Dwarf_Die die;
    const struct InlinedSubroutine *outer; /* This is NULL for a copy directly in the host. */
    DwarfUnit *unit;
    const Function *host; /* This is the part of the host function that is called, or NULL. */
    const char *host_name;
} InlinedSubroutine;

/* Calls `visit` for every inlined copy, outer ones first. */
typedef void InlinedVisitor(const InlinedSubroutine *subroutine, void *context);
void inlined_visit_all(Binary *binary, InlinedVisitor *visit, void *context);

/* Returns the symbol of the function that was copied, or NULL. Unlike scopes_symbol(), it finds the
 * mangled symbol of a static C++ function from GCC, if the function also has out-of-line code. */
const char *inlined_symbol(Binary *binary, const InlinedSubroutine *subroutine);
Dwarf_Die inlined_die(const InlinedCopy *copy);
/* Returns the child of `scope` that is the copy's entry or holds it. */
Dwarf_Die inlined_child_towards(Dwarf_Die *scope, const InlinedCopy *copy);
/* Returns NULL if the copy has no name, or if no function holds it. */
const InlinedCopy *inlined_copy(Binary *binary, const InlinedSubroutine *subroutine);

/* Returns the copy that inlined_copy() has made for the entry, or NULL if it has made none. */
const InlinedCopy *inlined_known_copy(const Binary *binary, const Dwarf_Die *die);
