/* Turns a mangled symbol of C++, Rust, D or Fortran into the name that the source gives it. A
 * symbol must not have a clone's suffix, except where noted. */
#pragma once

#include <glib.h>

typedef enum {
    MANGLING_NONE,
    MANGLING_CPP,
    MANGLING_RUST, /* This covers both the legacy and the v0 mangling. */
    MANGLING_D,
    MANGLING_FORTRAN, /* GFortran and Flang mangle what a module holds. */
} Mangling;

/* This and the next function also accept a symbol with suffixes. */
Mangling mangling_of(const char *symbol);
/* Returns the end of a legacy Rust symbol, which has dots of its own, or NULL for any other
 * symbol. */
const char *mangling_legacy_rust_end(const char *symbol);

/* Returns NULL if the symbol is not mangled, or is malformed. The caller frees the result. */
char *demangle(const char *symbol);

/* Respells a Rust path from the v0 style to the legacy one, so that a function has one name under
 * both: <a::T>::f::<u8> becomes a::T::f<u8>. */
void demangle_simplify_rust(GString *path);

/* Returns a shorter name by which the source may call the function, or NULL. The caller frees it.
 *
 *   Rust       <a::T as b::Trait>::f    a::T::f
 *   D          a.f!(int).f(int)         a.f(int)
 *   Fortran    solver::relax            relax */
char *demangle_short_name(Mangling mangling, const char *name);
