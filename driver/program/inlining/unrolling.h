/* Tells apart the calls of a copy in a host loop that was unrolled, peeled or vectorised. The debug
 * information describes all of them as one copy. */
#pragma once

#include "driver/program/inlining/loop_ownership.h"

/* `calls` calls begin each time that the node runs. */
typedef struct {
    uint32_t node, calls;
} CallEntry;

/* Returns a CallEntry for each instance of one operation that no call does twice. The array is
 * empty if no such operation is known to have been duplicated. The caller frees it. */
GArray *unrolling_find_entries(const CopyLoops *loops);

/* For a copy with loops of its own, returns the FlowEdges that lead from one iteration of a
 * completely unrolled host loop to the next. The caller frees the array. */
GArray *unrolling_find_iterations(const CopyLoops *loops);
