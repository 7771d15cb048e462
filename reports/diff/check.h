/* Finds what of two sides can be compared, and warns of how they differ. */
#pragma once

#include "reports/diff/diff.h"

/* Why each part of the profiles cannot be compared, or NULL. */
typedef struct {
    const char *of[PART_COUNT];
} DiffGaps;

/* Also warns of all else that makes the sides unlike. */
DiffGaps diff_check(Diff *diff);
