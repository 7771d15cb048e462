/* What a recorded critical path proves about the cycles that an accelerator needs for a call.
 *
 * The path is that of the compiled code. It may be too long, as it runs through loop counters,
 * addresses and spills. It may be too short, as nothing on it waits for a branch. */
#pragma once

#include "reports/models/estimate.h"

/* Each figure is for an average call. */
typedef struct {
    double path;
    double
        least;   /* The operations of the data path that lie on the critical path take this long. */
    double most; /* A design with enough units takes no longer, if the model has all the cycles. */
    /* This completes "Whether a call ends in time is unknown, as". */
    const char *doubt;
    bool path_is_enough; /* No dependence is missing from the path, so it is the `most`. */
} CallTime;

/* The estimate must have a timed path. */
CallTime call_time_find(const Estimate *estimate);
