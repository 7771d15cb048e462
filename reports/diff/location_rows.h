/* Adds the sections of a diff whose rows are functions, lines, sites and data objects. */
#pragma once

#include "reports/diff/comparability.h"

void diff_add_locations(Diff *diff, const DiffGaps *gaps);
