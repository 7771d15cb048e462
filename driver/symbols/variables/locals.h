/* Where DWARF says that a Binary's variables are. All of this belongs to the Binary. */
#pragma once

#include "driver/symbols/variables/declaration.h"
#include "driver/util/spans.h"

typedef enum {
    LOCATION_REGISTER,    /* its value is that of the register plus `offset` */
    LOCATION_AT_REGISTER, /* it is in memory, at the register plus `offset` */
    LOCATION_AT_CFA,      /* likewise, from the caller's stack pointer */
} LocationKind;

/* One place of a variable, or of a piece of one. A frame base has been resolved to what it is. */
typedef struct {
    Span span; /* of the instructions at whose start it holds; within the variable's scope */
    const Declaration *variable;
    LocationKind kind;
    uint32_t dwarf_register;
    int64_t offset;
    uint64_t part_offset, part_size; /* the bytes of the variable that are there */
    bool is_scope_wide; /* given for all of its scope, even for where it has no value yet */
} Location;

/* A function with all its parts, and all that was inlined into it. */
typedef struct {
    uint64_t entry;
    GArray *spans;       /* Span: its code, ascending */
    const Type *returns; /* NULL for void */
    GArray *locations;   /* Location, by the start of their spans */
} Locals;

/* Those of the function that holds the code at `address`, or NULL if DWARF has none there. */
const Locals *binary_locals_at(Binary *binary, uint64_t address);
