/* Finds the functions of a saved profile by the name that a user gives. */
#pragma once

#include "reports/labels/labels.h"

/* Returns the indexes (uint32_t) of the functions that `wanted` names, or of all if it is NULL. "f"
 * also matches "f(int)", and "a.c:f" matches the f in that file. The caller frees the array. */
GArray *labels_find_functions(const Labels *labels, const char *wanted);

/* Returns the one function that `wanted` names, or else PROFILE_NONE with an error that lists some
 * to choose from. `source` is what messages call the profile. */
uint32_t labels_choose_function(const Labels *labels, const char *wanted, const char *source,
                                GError **error);
