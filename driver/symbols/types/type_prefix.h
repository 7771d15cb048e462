/* Tells which types may describe the start of the same memory. */
#pragma once

#include "driver/symbols/types/types.h"

/* Returns whether `outer` is `inner`, or has it as its first member or base, at any depth. A struct
 * that repeats all of another's members and adds more begins with it too, as C programs share a
 * header through a macro. */
bool type_begins_with(const Type *outer, const Type *inner);

/* Returns whether `outer` begins with `inner`, and is larger. */
static inline bool type_extends(const Type *outer, const Type *inner)
{
    return outer->size > inner->size && type_begins_with(outer, inner);
}
