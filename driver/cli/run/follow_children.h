/* --follow-children: records each process by itself, and sums the profiles. */
#pragma once

#include "driver/cli/run/record_run.h"

/* Works like record_run(), but returns only when the program and all its descendants have ended. */
bool children_run(const RecordOptions *options, Recording *recording, GError **error);
