/* Finds the first difference between two profiles that should be equal, as --verify needs. */
#pragma once

#include "reports/profile/profile.h"

/* Returns NULL if the profiles differ only in their engine's name. Otherwise it describes the first
 * difference, and the caller frees the text. Instructions are searched first, by module and offset;
 * then heap blocks, data objects, fields and strides; and then all other values. The labels follow
 * each profile's value, as in "count is 3 when stepped and 4 when not". */
char *compare_profiles(const Profile *first, const char *first_label, const Profile *second,
                       const char *second_label);
