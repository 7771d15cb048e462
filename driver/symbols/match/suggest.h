/* Suggests names for a pattern that matches nothing. */
#pragma once

#include "driver/symbols/match/pattern.h"

/* Returns up to `limit` names that the user may have meant, best first. They differ by a
 * misspelling, by letter case or by a namespace, and each is itself a pattern that matches. Earlier
 * binaries win ties, and the first one's inlined functions are considered too. The caller frees the
 * result. */
GStrv pattern_suggest(const Pattern *pattern, Binary *const *binaries, size_t count, size_t limit);
