/* An index of the named types of all compilation units. */
#pragma once

#include "driver/symbols/binary.h"

/* Maps an unqualified name to the entries (a GArray of Dwarf_Die) that define a type of that name.
 */
GHashTable *type_index_of(Binary *binary);
