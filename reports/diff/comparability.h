/* Finds which parts of two profiles can be compared, and warns where the runs are not alike. */
#pragma once

#include "reports/diff/diff.h"

/* For each part of the profiles, this holds the reason why it cannot be compared, or NULL if it
 * can. */
typedef struct {
    const char *of[PART_COUNT];
} DiffGaps;

/* Returns the gaps, and adds a warning to the diff for everything that makes the comparison
 * unfair. */
DiffGaps diff_check(Diff *diff);
