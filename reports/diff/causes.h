/* Weighs the things that can make code slow by the cycles that they are likely to cost. */
#pragma once

#include "reports/diff/comparability.h"

typedef enum {
    CAUSE_INSTRUCTIONS,
    CAUSE_CHAIN,
    CAUSE_DIVISIONS,
    CAUSE_LAST_LIMIT = CAUSE_DIVISIONS, /* Those so far overlap, so only the dearest counts. */
    CAUSE_MISPREDICTS,
    CAUSE_INDIRECT_MISPREDICTS,
    CAUSE_MISSES,
    CAUSE_FETCH_MISSES,
    CAUSE_TLB_MISSES,
    CAUSE_FALSE_SHARING,
    CAUSE_TRUE_SHARING,
    CAUSE_LOCKED,
    CAUSE_FORWARDING,
    CAUSE_DENORMALS,
    CAUSE_COUNT,
} CauseId;

/* The D1 misses of a side, by what a processor can do about them. */
typedef struct {
    uint64_t irregular; /* No prefetcher foresees these. */
    uint64_t dependent; /* These are among the irregular ones, and chase pointers. */
} MissKinds;

typedef struct {
    CauseId id;
    const char *name;
    uint64_t counts[SIDES];
    double cycles[SIDES];
    const char *line; /* The change is biggest at this source line or function. It may be NULL. */
    MissKinds misses[SIDES]; /* Only CAUSE_MISSES has these. */
    bool counts_ll;          /* Its cycles include those of misses in LL. */
} Cause;

/* Returns the Causes that changed by enough cycles to matter. Those that go the way of their sum
 * come first, and otherwise the most costly. */
GArray *diff_find_causes(Diff *diff, const DiffGaps *gaps);

static inline double cause_change(const Cause *cause)
{
    return cause->cycles[NEW] - cause->cycles[OLD];
}

/* Returns the cycles that an instruction adds to the critical path. */
uint64_t diff_cycles_on_path(const Diff *diff, const ProfileInstruction *row, bool is_timed);
