/* Measures how far a name is from what a user typed. */
#pragma once

enum { COST_CASE = 1, COST_SCOPE = 2, COST_EDIT = 4, COST_TOO_FAR = 1000 };

/* Returns 0 for equal names, and COST_TOO_FAR or more if `wanted` is no plausible misspelling of
 * `name`. A wrong or missing namespace costs little. */
unsigned edit_distance_cost(const char *wanted, const char *name);
const char *name_without_scopes(const char *name);
