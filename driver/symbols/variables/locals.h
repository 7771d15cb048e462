/* The local variables and parameters of a function, and where DWARF says that they are. */
#pragma once

#include "driver/symbols/variables/declaration.h"
#include "driver/util/spans.h"

typedef enum {
    LOCATION_REGISTER,    /* The variable's value is the register plus `offset`. */
    LOCATION_AT_REGISTER, /* The variable is in memory, at the register plus `offset`. */
    LOCATION_AT_CFA,      /* The variable is in memory, at the CFA plus `offset`. */
} LocationKind;

/* One location of a variable, or of a piece of one. Any frame base has been resolved. */
typedef struct {
    /* The location holds at the start of these instructions, all within the variable's scope. */
    Span span;
    const Declaration *variable;
    LocationKind kind;
    uint32_t dwarf_register;
    int64_t offset;
    uint64_t part_offset, part_size; /* These bytes of the variable are at the location. */
    /* DWARF gives the location for the whole scope, even where the variable has no value yet. */
    bool is_scope_wide;
} Location;

/* The variables of a function with all its parts, and of all that was inlined into it. */
typedef struct {
    uint64_t entry;
    GArray *spans;       /* The Spans of the function's code are sorted by address. */
    const Type *returns; /* This is NULL for void. */
    GArray *locations;   /* The Locations are sorted by the starts of their spans. */
} Locals;

/* Returns the variables of the function at `address`, or NULL if DWARF has no function there. */
const Locals *binary_locals_at(Binary *binary, uint64_t address);
