/* What a symbol says about its function: whose clone it is, and how the source spelt it. */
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

/* The length of a symbol without the suffixes of a clone: 1 for f.isra.0.cold. */
size_t name_base_length(const char *symbol);
/* What those suffixes make of the function. */
FunctionKind name_kind(const char *symbol);
/* The part of a symbol that is the symbol of the source's function. It is the start, except in the
 * parts of GCC's coroutines. */
const char *name_owner(const char *symbol, size_t *length);

/* The suffix that is added to the symbol of a coroutine's body, where the symbol alone does not
 * show that it is one. With it, Rust's f::{closure#0} is a clone of f. */
#define NAME_COROUTINE_MARK "._coroutine"

/* Whether it encodes types, as the symbols of C++, Rust and D do. */
bool name_is_mangled(const char *symbol);
/* Demangled, without the suffixes of a clone or the hash of Rust. The caller frees it. */
char *name_for_display(const char *symbol);
/* Where the last part starts in the demangled name of a Rust closure that is written directly in a
 * named function. NULL for any other name. */
const char *name_closure_part(const char *name);
