/* The ways in which a user names functions:
 *
 *   kernel, _Z6kerneli    any symbol of the function, or of the one that it is a clone of
 *   ns::kernel            a demangled name: every overload and instance of a template
 *   ns::kernel(int)       one overload, however it is spaced and its types are spelt
 *   solver::relax, relax  a procedure of a Fortran module, in either letter case
 *   fir_*                 a glob over those names
 *   filter.c:kernel       any of those, if defined in a file whose path ends so
 *   0x1139                the function that starts at that address of the file
 *
 * `kernel` does not name `ns::kernel`, and no name matches a PLT stub. A name also matches the
 * function's virtual thunks, into which a compiler may copy its body. An address in code that no
 * function covers is taken on trust, as a function that reaches to the next known one. */
#pragma once

#include "driver/symbols/inlined/inlined_copy.h"
#include "driver/symbols/match/name_query.h"

typedef struct Pattern {
    char *text;
    bool is_address;
    uint64_t address;
    char *file; /* NULL matches any file. */
    NameQuery name;
} Pattern;

#define PATTERN_ERROR (pattern_error_quark())
GQuark pattern_error_quark(void);

/* Fails on an empty name or a malformed address. */
Pattern *pattern_new(const char *text, GError **error);
void pattern_free(Pattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pattern, pattern_free)

const char *pattern_text(const Pattern *pattern);
bool pattern_is_address(const Pattern *pattern);
bool pattern_has_parameters(const Pattern *pattern);

/* Returns the matching Functions, sorted by address. The caller frees the array. DWARF is opened
 * only for names that match, to check their file or their language. */
GPtrArray *pattern_match(const Pattern *pattern, Binary *binary);

/* Returns the InlinedCopy objects of the matching functions, outer ones first. A copy within the
 * function itself, from recursion or f.part.0, is left out. The caller frees the array. This reads
 * all of the DWARF. */
GPtrArray *pattern_match_inlined(const Pattern *pattern, Binary *binary);
