/* Finds where two profiles that should be equal are not. */
#pragma once

#include "reports/profile/profile.h"

/* NULL if the profiles differ in nothing but their engine's name. Otherwise a description, which
 * the caller frees, of the first instruction whose counts differ, in order of module and offset; or
 * else of the first such heap block, data object, field or stride; or else of the first other
 * value. `first_label` and `second_label` follow each one's value in it: "count is 3 when stepped
 * and 4 when not". */
char *compare_profiles(const Profile *first, const char *first_label, const Profile *second,
                       const char *second_label);
