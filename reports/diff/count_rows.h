/* Adds the sections of a diff whose rows are matched by their names. */
#pragma once

#include "reports/diff/comparability.h"

void diff_add_totals(Diff *diff, const DiffGaps *gaps);
void diff_add_counts(Diff *diff, const DiffGaps *gaps);
void diff_add_estimate(Diff *diff, const DiffGaps *gaps);
