/* Says in sentences why the two sides of a diff differ. */
#pragma once

#include "reports/diff/comparability.h"

/* Fills in the diff's explanation and its causes. All other sections must have been added first. */
void diff_explain(Diff *diff, const DiffGaps *gaps);
