/* Converts the call graph to the form that Callgrind's viewers need.
 *
 * The viewers compute a function's calls and inclusive cost as sums over the arcs that lead to it,
 * so calls from uncounted code need an arc too. They also treat an arc with no calls as its
 * caller's own cost, so a jump back into a running call must be merged with an arc that has
 * calls. */
#pragma once

#include "reports/exports/callgrind_events.h"

typedef struct {
    uint32_t from; /* This is the calling instruction, or PROFILE_NONE for uncounted code. */
    uint32_t function;
    uint64_t calls; /* There is always at least one call. */
    EventCounts inclusive;
} CallArc;

/* Returns an array of CallArc, ordered by `from`. The caller frees it. */
GArray *call_arcs_find(const Profile *profile);
