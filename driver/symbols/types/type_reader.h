/* Makes Types from DWARF entries. */
#pragma once

#include <elfutils/libdw.h>

#include "driver/symbols/types/types.h"

/* Returns what a pointer points to. A struct that the pointer's unit only declares is sought in the
 * other units. Returns NULL for void, a function, or a struct that is defined nowhere. */
const Type *type_target(const Type *pointer);

/* Returns the type of a variable, member, function or pointer. It is NULL in the same cases as for
 * type_target(), and for a damaged entry. */
const Type *type_of(Binary *binary, Dwarf_Die *owner);
/* Returns the first type argument of a generic type or function, or NULL. */
const Type *type_first_parameter(Binary *binary, Dwarf_Die *die);
/* Returns the one type that all the entries (Dwarf_Die) define, or NULL. `differ` tells whether
 * the cause of a NULL is that they define different types. */
const Type *type_common_definition(Binary *binary, GArray *entries, bool *differ);
