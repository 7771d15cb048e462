/* --follow-children: records each process by itself, and sums the profiles. */
#pragma once

#include "driver/cli/run/record.h"

/* As record_run(). It ends when the program and all its descendants have. */
bool children_run(const RecordOptions *options, Recording *recording, GError **error);
