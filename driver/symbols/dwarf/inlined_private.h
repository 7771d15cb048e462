/* How the rest of this module finds inlined copies, and their entries in DWARF. */
#pragma once

#include "driver/symbols/dwarf/inlined.h"
#include "driver/symbols/dwarf/scopes.h"

/* The symbol of the function that was copied, or NULL. Better than scopes_symbol() where GCC gives
 * a static C++ function none, but has left code of its own. */
const char *inlined_symbol(Binary *binary, const Nest *nest);
Dwarf_Die inlined_die(const InlinedCopy *copy);
/* NULL if the copy has no name, or no function holds it. */
const InlinedCopy *inlined_copy(Binary *binary, const Nest *nest);
