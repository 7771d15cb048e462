/* Finds the pointer that lies at some place in a variable, and spells the way to it. */
#pragma once

#include "driver/typeinfer/value.h"

/* A variable, field or element that is a pointer. */
typedef struct {
    const char *name;   /* NULL if there is no such thing */
    const Type *target; /* NULL for a pointer to void */
} Holder;

/* Names are kept in `names`. Unless `is_exact`, an index was added to the offset. */
Holder holder_in_variable(GStringChunk *names, const Declaration *variable, uint64_t offset,
                          bool is_exact);
/* `address` is a typed value. */
Holder holder_behind(GStringChunk *names, const Value *address);

/* The part of a holder's name that its user wrote: "v" of "v._M_impl._M_start", "rows" of
 * "this->rows". NULL if that is nothing. */
const char *holder_users_name(GStringChunk *names, const char *name);
/* Whether it starts with a name that the language or its library chose, or with "(unnamed)". */
bool holder_name_is_reserved(const char *name);
