/* Reads what a symbol says about its function: whose clone it is, and how the source spelt it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    FUNCTION_PLAIN,    /* This includes clones such as f.isra.0 and f.constprop.0. */
    FUNCTION_PART,     /* f.part.0 is the rest of f, after its first lines were split off. */
    FUNCTION_COLD,     /* f.cold is reached by jumps from f, and is never called. */
    FUNCTION_OUTLINED, /* f._omp_fn.0 or f.omp_outlined is the body of a parallel loop. */
    FUNCTION_RESOLVER, /* An ifunc's resolver returns the address of the real function. */
    FUNCTION_STUB,     /* A PLT entry is named f@plt. */
    FUNCTION_UNNAMED,  /* Code without a symbol is named by its address: 0x1139. */
} FunctionKind;

/* Returns the length of a symbol without the suffixes of a clone: 1 for f.isra.0.cold. */
size_t name_base_length(const char *symbol);
/* Classifies a function by the suffixes of its symbol. */
FunctionKind name_kind(const char *symbol);
/* Finds the symbol of the source's function within `symbol`. It is at the start, except in the
 * parts of GCC's coroutines. */
const char *name_owner(const char *symbol, size_t *length);

/* This suffix is added to the symbol of a coroutine's body if the symbol alone does not show that
 * it is one. With the suffix, Rust's f::{closure#0} counts as a clone of f. */
#define NAME_COROUTINE_MARK "._coroutine"

/* Tells whether the symbol encodes types, as those of C++, Rust and D do. */
bool name_is_mangled(const char *symbol);
/* Demangles a symbol, and drops a clone's suffixes and Rust's hash. The caller frees the result. */
char *name_for_display(const char *symbol);
/* Returns the last component of the demangled name of a Rust closure that is written directly in a
 * named function. Returns NULL for any other name. */
const char *name_closure_part(const char *name);
