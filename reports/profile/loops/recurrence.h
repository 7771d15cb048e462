/* Finds the recurrence that bounds a loop's initiation interval: the chain of dependences that
 * leads from a node to the same node in a later turn, and takes longest for each turn. */
#pragma once

#include "reports/profile/loops/recorded_loops.h"

typedef struct {
    uint32_t kind; /* This is an index into ProfileGraph.kinds, which has the next four too. */
    const char *op, *type;
    uint32_t instruction, memory;
    uint32_t file, line;
    double count; /* The chain passes the step this often in a turn. */
} RecurrenceStep;

typedef struct {
    GArray *steps;     /* The RecurrenceSteps are in order. With none, the turns are independent. */
    double operations; /* This is the length in a turn. Loads and stores are no operations. */
    double cycles;     /* This is NAN without latencies, or if one of the steps has none. */
    /* The operations give exactly the same result in any order, and only that result is used. */
    bool is_reduction;
    /* The graph has this many turns in entries with more than one. With 0, nothing is known. */
    uint64_t recorded_turns;
} Recurrence;

static inline bool recurrence_is_none(const Recurrence *recurrence)
{
    return !recurrence->steps || recurrence->steps->len == 0;
}

/* As the JSON has it, a Recurrence with no steps is null. */
extern const Schema recurrence_schema;

/* `latencies` has the cycles of each kind, or PROFILE_NONE for those that it lacks. If it is NULL,
 * the longest chain is the one with the most operations. `links`, if not NULL, is set to the
 * KindDependences from each step to the next. The caller frees those and `steps`. */
Recurrence recurrence_find(const RecordedLoops *loops, const RecordedLoop *loop,
                           const uint32_t *latencies, GArray **links);
