/* Shortens a call's schedule by justifying it to the right: from the last task to the first, each
 * is moved to the latest cycle in which its resource has room.
 *
 * A list scheduler leaves the tasks with short paths to the end, such as the stores of results,
 * where they queue for a resource that was idle before. Justification places those tasks first, and
 * so moves the work that they wait for ahead of the rest. */
#pragma once

#include "reports/schedule/task_graph.h"

/* What the list scheduler did in one call. */
typedef struct {
    uint32_t *order; /* These are the tasks, in the order in which they started. */
    uint32_t count;
    /* For each of TaskGraph.successors, this is the task that read the result. In a tree, that may
     * be another operation than the root. */
    uint32_t *readers;
    uint64_t cycles;
} CallSchedule;

typedef struct Justifier Justifier;

Justifier *justifier_new(const TaskGraph *graph);
void justifier_free(Justifier *justifier);

/* Returns the call's new cycles, with `counts` of each resource. They are the old ones if nothing
 * is gained, or if the call has too many cycles for a table of them. */
uint64_t justifier_run(Justifier *justifier, const CallSchedule *call, const uint32_t *counts);

/* After a run that gained cycles, this returns how long the call is made by the tasks that found no
 * room in a resource. It is 0 if all did. */
uint64_t justifier_delay(const Justifier *justifier, uint32_t resource);
