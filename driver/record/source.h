/* Copies source lines into the profile, so that reports need neither the binary nor its source. */
#pragma once

#include "reports/profile/profile.h"

/* Sorts `lines`, ProfileSourceLines with only their numbers, and fills in their text. Those that
 * cannot be read are dropped. */
void source_fill_lines(Profile *profile, const char *path, GArray *lines);
