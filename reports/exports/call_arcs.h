/* The call graph in the form that Callgrind's viewers need.
 *
 * They take a function's calls and inclusive cost to be the sums over the arcs that lead to it,
 * and an arc with no calls to be its caller's own cost. So what came from code that was not counted
 * needs an arc too, and a way back into a call under way has to join an arc that has calls. */
#pragma once

#include "reports/exports/events.h"

typedef struct {
    uint32_t from; /* an instruction, or PROFILE_NONE for code that was not counted */
    uint32_t function;
    uint64_t calls; /* at least 1 */
    EventCounts inclusive;
} CallArc;

/* CallArc, ordered by `from`. The caller frees the array. */
GArray *call_arcs_find(const Profile *profile);
