/* Copies source lines into the profile, so that reports need neither the binary nor its source. */
#pragma once

#include "reports/profile/profile.h"

/* `lines` holds ProfileSourceLines that have only their numbers. Sorts them, fills in their text,
 * and drops those that cannot be read. */
void source_fill_lines(Profile *profile, const char *path, GArray *lines);
