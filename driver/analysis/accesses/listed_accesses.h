/* A loop over one run's probes would have its end mispredicted for most runs. So the accesses of
 * many runs are first listed in one array, with no such branch. A branch on whether a probe hits
 * would be mispredicted as well, so a second loop takes the hits without one, and lists the misses
 * for a third. */
#pragma once

#include "driver/analysis/accesses/single_access.h"

/* Takes runs up to the first whose BlockShape is not in order, and returns their number. It writes
 * no trace. */
size_t listed_accesses_take(AccessLoop *loop, const Run *runs, size_t count);
