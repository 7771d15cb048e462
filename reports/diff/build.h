/* Builds a diff: opens its sides, checks them, and adds each section in turn. */
#pragma once

#include "reports/diff/diff.h"

/* The diff borrows the inputs and the model. This fails only if a function's name does not select
 * exactly one function that can be compared. */
Diff *diff_new(const DiffInput inputs[SIDES], bool self, const Model *model, GError **error);

/* Adds the cycles that both sides take on a real processor, as for a report's --cpu. */
bool diff_add_cpu(Diff *diff, const char *cpu, GError **error);
