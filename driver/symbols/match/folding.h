/* Functions of the source that have become one function of the binary. The names that are added to
 * a set belong to the Binary. */
#pragma once

#include "driver/symbols/match/pattern.h"

/* Adds the names of `other` that the pattern does not match, less mere spellings of those by which
 * it matches `chosen`, such as __libc_malloc for malloc. The two may be one function. */
void folding_add_aliases(const Pattern *pattern, Binary *binary, const Function *chosen,
                         const Function *other, GHashTable *names);

/* The rest opens DWARF. A function is lost if that defines it, but it has no code, symbol or
 * inlined copy. GCC leaves no more of one that it folds into an identical one, or finds dead. */

/* Whether the pattern matches a lost function; `place` gets its definition. */
bool folding_find_eliminated(const Pattern *pattern, Binary *binary, SourceFrame *definition);
/* Adds the lost functions that may have been folded into `function`: those of its unit with the
 * same types of result, parameters and variables. */
void folding_add_candidates(Binary *binary, const Function *function, GHashTable *names);
