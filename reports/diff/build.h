/* Builds a diff: opens its sides, checks them, and adds each section in turn. */
#pragma once

#include "reports/diff/diff.h"

/* Borrows the inputs and the model. Fails only if a function cannot be chosen. */
Diff *diff_new(const DiffInput inputs[SIDES], bool self, const Model *model, GError **error);
