/* The distance ignores case, and the search gives up after a few edits. */
#include "driver/symbols/names/edit_distance.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum { MOST_EDITS = 3 };

const char *name_without_scopes(const char *name)
{
    const char *separator = g_strrstr(name, "::");
    return separator ? separator + strlen("::") : name;
}

/* Tells whether at most `edits` insertions, deletions, changes and swaps turn `a` into `b`. */
static bool is_within_edits(const char *a, const char *b, unsigned edits)
{
    for (; *a && g_ascii_tolower(*a) == g_ascii_tolower(*b); a++)
        b++;
    if (!*a || !*b)
        return strlen(*a ? a : b) <= edits;
    if (edits-- == 0)
        return false;
    const bool is_swap = g_ascii_tolower(a[0]) == g_ascii_tolower(b[1]) &&
                         g_ascii_tolower(a[1]) == g_ascii_tolower(b[0]);
    return is_within_edits(a + 1, b + 1, edits) || is_within_edits(a + 1, b, edits) ||
           is_within_edits(a, b + 1, edits) || (is_swap && is_within_edits(a + 2, b + 2, edits));
}

static unsigned edit_cost(const char *wanted, const char *name)
{
    if (strcmp(wanted, name) == 0)
        return 0;
    /* Any short name is a few edits from any other, so fewer edits are allowed in a short one. */
    const size_t allowed = MIN(strlen(name_without_scopes(wanted)) / 3, MOST_EDITS);
    for (unsigned edits = 0; edits <= allowed; edits++)
        if (is_within_edits(wanted, name, edits))
            return edits ? edits * COST_EDIT : COST_CASE;
    return COST_TOO_FAR;
}

unsigned edit_distance_cost(const char *wanted, const char *name)
{
    const unsigned whole = edit_cost(wanted, name);
    const unsigned unscoped =
        COST_SCOPE + edit_cost(name_without_scopes(wanted), name_without_scopes(name));
    return MIN(whole, unscoped);
}
