/* Tells apart the calls of a copy in a host loop that was unrolled, peeled or vectorised. The debug
 * information describes all of them as one copy. */
#pragma once

#include "driver/program/inlining/copy_loops.h"

/* So many calls begin at a node each time that it runs. */
typedef struct {
    uint32_t node, calls;
} CallEntry;

/* The instances (CallEntry) of one operation that no call does twice; none if no such operation is
 * known to have been duplicated. The caller frees the array. */
GArray *unrolling_find_entries(const CopyLoops *loops);

/* For a copy with loops of its own: the edges (FlowEdge) from one iteration of a host loop that was
 * unrolled completely to the next. The caller frees the array. */
GArray *unrolling_find_iterations(const CopyLoops *loops);
