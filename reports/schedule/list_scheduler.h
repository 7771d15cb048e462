/* A resource-constrained list scheduler. In each cycle, each resource starts as many of its ready
 * tasks as it has free units or ports, those with the longest path to the end first. A call
 * that this leaves well above its lower bounds is then justified (see justification.h). */
#pragma once

#include "reports/schedule/task_graph.h"

typedef struct {
    /* At most this many were busy at once, and at least 1. With these counts as its limits, the
     * scheduler gives the same schedule again. */
    uint32_t peak;
    /* The tasks that had to wait for the resource make some call take at least this many cycles.
     * It is 0 if none had to wait, and 1 if justification removed every wait. */
    uint64_t delay;
} ResourceUse;

typedef struct {
    uint64_t total, worst; /* These are the cycles of all calls, and those of the slowest. */
    ResourceUse uses[];    /* There is one for each resource. */
} Schedule;

typedef struct ListScheduler ListScheduler;

ListScheduler *list_scheduler_new(const TaskGraph *graph);
void list_scheduler_free(ListScheduler *scheduler);

/* Schedules each call by itself, with a limit for each resource, which may be UNLIMITED. The
 * scheduler owns the result, and returns it at once if it gets the same limits again. */
const Schedule *list_scheduler_run(ListScheduler *scheduler, const uint32_t *limits);
