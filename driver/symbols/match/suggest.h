/* Suggests names for a pattern that matches nothing. */
#pragma once

#include "driver/symbols/match/pattern.h"

/* Up to `limit` names that the user may have meant, best first: misspellings, another letter case,
 * or a missing namespace. Each is itself a pattern that matches. Earlier binaries win ties, and the
 * first one's inlined functions are considered too. */
GStrv pattern_suggest(const Pattern *pattern, Binary *const *binaries, size_t count, size_t limit);
