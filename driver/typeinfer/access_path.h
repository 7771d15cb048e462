/* Finds the pointer at an offset in a variable or struct, and spells the expression that reads it,
 * such as "table->buckets[]". */
#pragma once

#include "driver/typeinfer/abstract_value.h"

/* A variable, field or element that is a pointer. */
typedef struct {
    const char *name;   /* The name is NULL if no pointer was found. */
    const Type *target; /* The target is NULL for a pointer to void. */
} AccessPath;

/* Both functions keep their names in `names`. If `is_exact` is false, an unknown index was added to
 * the offset. */
AccessPath access_path_in_variable(GStringChunk *names, const Declaration *variable,
                                   uint64_t offset, bool is_exact);
/* `address` must be a VALUE_TYPED. */
AccessPath access_path_through(GStringChunk *names, const AbstractValue *address);

/* Returns the part of a path that the user wrote: "v" of "v._M_impl._M_start", or "rows" of
 * "this->rows". Returns NULL if the user wrote none of it. */
const char *access_path_user_part(GStringChunk *names, const char *name);
/* Tells whether a path starts with a name that the language or its library chose, or with
 * "(unnamed)". */
bool access_path_is_reserved(const char *name);
