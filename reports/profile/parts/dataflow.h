/* The parts of a profile that --dataflow records: what the operations are for, and the critical
 * path. Each instruction's role and its share of the paths are members of ProfileInstruction. */
#pragma once

#include "reports/profile/parts/common.h"

typedef struct {
    /* The profile's operations (ProfileOperation) by their instructions' roles. They are derived.
     */
    GArray *data, *address, *control;
    /* The calls of the thread that has the critical path. */
    uint64_t path_calls;
} ProfileDataflow;

/* The longest chain of dependences when each instruction takes a model's latency. */
typedef struct {
    const char *model;
    const char *latencies; /* a digest, which is equal for models with the same ones */
    uint64_t cycles;       /* derived */
    uint64_t calls;        /* those of the thread that has it */
} ProfileTimedPath;

extern const ProfilePart dataflow_part, timed_path_part;
