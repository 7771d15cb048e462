/* --verify: checks the fast engine against the step engine, on the user's own program. */
#pragma once

#include "driver/cli/run/record_run.h"

/* Works like record_run() with the fast engine, but also fails unless stepping gives the same
 * profile. A profile that stepping contradicts is not handed over. The program's output is shown
 * once. */
bool verify_run(const RecordOptions *options, Recording *recording, GError **error);
