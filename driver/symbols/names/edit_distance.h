/* How far a name is from what a user typed. */
#pragma once

enum { COST_CASE = 1, COST_SCOPE = 2, COST_EDIT = 4, COST_TOO_FAR = 1000 };

/* 0 if they are equal, and COST_TOO_FAR or more if one is no slip for the other. Namespaces that
 * are wrong or left out cost little. */
unsigned edit_distance_cost(const char *wanted, const char *name);
const char *name_without_scopes(const char *name);
