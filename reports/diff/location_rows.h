/* Adds the sections of a diff whose rows are functions, lines, sites and data objects. */
#pragma once

#include "reports/diff/comparability.h"

void diff_add_locations(Diff *diff, const DiffGaps *gaps);

/* `cycles` has a number for each instruction of each side. Returns the source line, or the function
 * without lines, at which the side `dearer` exceeds the other most. It is NULL if there is none. */
const char *diff_find_dearest_line(Diff *diff, double *const cycles[SIDES], int dearer);
