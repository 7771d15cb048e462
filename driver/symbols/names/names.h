/* What a symbol says about its function: whose clone it is, and how the source spelt it. */
#pragma once

#include "driver/symbols/binary.h"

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
