/* Finds the type that a user names. This reads all of the DWARF. */
#pragma once

#include "driver/symbols/types/types.h"

/* Accepts names such as "struct node", "node", "geo::Shape<float>", "double" or a typedef, with any
 * spacing. Returns NULL unless exactly one type has the name. */
const Type *binary_find_type(Binary *binary, const char *name);
/* Tells whether binary_find_type() fails because several different types have the name. */
bool binary_type_is_ambiguous(Binary *binary, const char *name);
/* Returns the name of the type that `name` was most likely meant to be, or NULL. */
const char *binary_suggest_type(Binary *binary, const char *name);
