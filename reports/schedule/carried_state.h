/* What the state that one call leaves for the next allows, if calls overlap in a pipeline.
 *
 * State is what a call stores and a later call loads. If both accesses have a fixed address, the
 * element is a register, and they take neither cycles nor a port. */
#pragma once

#include "reports/schedule/timed_graph.h"

typedef struct {
    /* With any number of units, each call's state is ready this many cycles after that of the call
     * before. It is 0 if no state depends on earlier state. */
    double recurrence;
    uint32_t memory; /* This holds the state that takes that long, or is PROFILE_NONE. */
    /* For each resource, this is the mean of its uses in a call, without those of registers. The
     * caller frees the array. */
    double *uses;
} CarriedState;

CarriedState carried_state_find(const TimedGraph *graph, uint32_t resource_count);
