/* Tells who decides on a struct's layout: the user, a library or the compiler. */
#pragma once

#include "driver/symbols/types/type_entries.h"
#include "driver/symbols/types/types.h"

/* Sets `is_library` and `has_free_order` in a struct or union that is otherwise complete. */
void type_origin_find(Binary *binary, Dwarf_Die *die, Type *type);
