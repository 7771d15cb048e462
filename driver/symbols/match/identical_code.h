/* Finds source functions that share one function of the binary, as aliases or through identical
 * code folding. The names that are added to a set belong to the Binary. */
#pragma once

#include "driver/symbols/match/pattern.h"

/* Adds the names of `other` that the pattern does not match. Mere variants of a name by which it
 * matches `chosen`, such as __libc_malloc for malloc, are left out. `other` may be `chosen`. */
void folding_add_aliases(const Pattern *pattern, Binary *binary, const Function *chosen,
                         const Function *other, GHashTable *names);

/* The next two functions open DWARF. A function is "eliminated" if DWARF defines it, but it has no
 * code, symbol or inlined copy. GCC leaves no more than that of a function that it folds into an
 * identical one, or finds dead. */

/* Tells whether the pattern matches an eliminated function, and if so sets `definition`. */
bool folding_find_eliminated(const Pattern *pattern, Binary *binary, SourceFrame *definition);
/* Adds the eliminated functions that may have been folded into `function`. They are those of its
 * unit with the same types of result, parameters and variables. */
void folding_add_candidates(Binary *binary, const Function *function, GHashTable *names);
