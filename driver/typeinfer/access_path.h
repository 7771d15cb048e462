/* Finds the pointer that lies at some place in a variable, and spells the way to it. */
#pragma once

#include "driver/typeinfer/abstract_value.h"

/* A variable, field or element that is a pointer. */
typedef struct {
    const char *name;   /* NULL if there is no such thing */
    const Type *target; /* NULL for a pointer to void */
} AccessPath;

/* Names are kept in `names`. Unless `is_exact`, an index was added to the offset. */
AccessPath access_path_in_variable(GStringChunk *names, const Declaration *variable,
                                   uint64_t offset, bool is_exact);
/* `address` is a typed value. */
AccessPath access_path_through(GStringChunk *names, const AbstractValue *address);

/* The part of a holder's name that its user wrote: "v" of "v._M_impl._M_start", "rows" of
 * "this->rows". NULL if that is nothing. */
const char *access_path_user_part(GStringChunk *names, const char *name);
/* Whether it starts with a name that the language or its library chose, or with "(unnamed)". */
bool access_path_is_reserved(const char *name);
