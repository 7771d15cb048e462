/* The copies of functions that a compiler has inlined, as the debug information describes them. */
#pragma once

#include "driver/symbols/binary.h"
#include "driver/util/spans.h"

/* It belongs to its Binary, and one copy is always the same object. */
typedef struct InlinedCopy {
    SourceFrame source;              /* the function's name, and where it is defined */
    const Function *own;             /* the function's code of its own, if the same unit has any */
    const Function *host;            /* every way to the copy leads through the start of this one */
    const struct InlinedCopy *outer; /* the copy that it lies in, or NULL */
    GArray *spans;                   /* Span; empty if no instruction is left of it */
    bool lacks_parameters;           /* DWARF gives its name only, so overloads look alike */
} InlinedCopy;

/* Whether its source is a header of the system or the compiler. */
bool inlined_is_system(const InlinedCopy *copy);
