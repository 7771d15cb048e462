/* From a mangled symbol of C++, Rust, D or Fortran to the name that the source gives it. The
 * symbols here have no suffix of a clone. */
#pragma once

#include <glib.h>

typedef enum {
    MANGLING_NONE,
    MANGLING_CPP,
    MANGLING_RUST, /* legacy or v0 */
    MANGLING_D,
    MANGLING_FORTRAN, /* what a module holds, from GFortran or Flang */
} Mangling;

/* These two also take a symbol with suffixes. */
Mangling mangling_of(const char *symbol);
/* The end of a legacy Rust symbol, which has dots of its own. NULL for any other symbol. */
const char *mangling_legacy_rust_end(const char *symbol);

/* NULL if it is not mangled, or is malformed. The caller frees it. */
char *demangle(const char *symbol);

/* Respells a Rust path from the v0 style to the legacy one, so that a function has one name under
 * both: <a::T>::f::<u8> becomes a::T::f<u8>. */
void demangle_simplify_rust(GString *path);

/* A shorter name by which the source may call the function, or NULL. The caller frees it.
 *
 *   Rust       <a::T as b::Trait>::f    a::T::f
 *   D          a.f!(int).f(int)         a.f(int)
 *   Fortran    solver::relax            relax */
char *demangle_short_name(Mangling mangling, const char *name);
