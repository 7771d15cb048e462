/* What a symbol says about its function: whose clone it is, and how the source spelt it. */
#pragma once

#include "driver/symbols/binary.h"

/* The length of a symbol without the suffixes of a clone: 1 for f.isra.0.cold. */
size_t name_base_length(const char *symbol);
/* What those suffixes make of the function. */
FunctionKind name_kind(const char *symbol);

bool name_is_mangled(const char *symbol);
/* Demangled, without the suffixes of a clone or the hash of Rust. The caller frees it. */
char *name_for_display(const char *symbol);
