/* Says in sentences why the two sides of a diff differ. */
#pragma once

#include "reports/diff/check.h"

/* All sections must have been added. */
void diff_explain(Diff *diff, const DiffGaps *gaps);
