/* A batch is some consecutive runs of one thread, with all that the gate has found out about them.
 * It may have no runs, and only tell of changes to the call stack. */
#pragma once

#include "driver/record/analysis.h"

/* Consecutive runs that have one context. */
typedef struct {
    EventContext context;
    uint32_t count; /* This may be 0, if only `address` is to be told. */
    /* The interval of the run before them, and the address that that run led to. */
    uint32_t interval_before;
    uint64_t address;
} Stretch;

typedef struct {
    LoggedFrames logged; /* This has the runs. */
    size_t run_count;
    /* If the batch is one run that stands for Repeats, these are theirs. Otherwise they are 0. */
    size_t repeats, stride;
    const Stretch *stretches;
    size_t stretch_count;
    RunWords words;
} Batch;
