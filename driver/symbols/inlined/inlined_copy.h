/* The copies of functions that a compiler has inlined, as the debug information describes them. */
#pragma once

#include "driver/symbols/binary.h"
#include "driver/util/spans.h"

/* A copy belongs to its Binary. Each is made only once, so pointers can be compared. */
typedef struct InlinedCopy {
    SourceFrame source;   /* This names the function and says where it is defined. */
    const Function *own;  /* This is the function's out-of-line code in the same unit, or NULL. */
    const Function *host; /* Every path to the copy leads through the start of this function. */
    const struct InlinedCopy *outer; /* This is the copy that it lies in, or NULL. */
    GArray *spans;         /* The array of Spans is empty if no instruction of the copy is left. */
    bool has_entry;        /* DWARF gives an address at which a call begins. */
    bool lacks_parameters; /* DWARF gives only a name, so overloads look alike. */
} InlinedCopy;

/* Tells whether the copy's source is a header of the system or of the compiler. */
bool inlined_is_system(const InlinedCopy *copy);
