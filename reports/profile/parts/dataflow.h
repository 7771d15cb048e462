/* The parts of a profile that --dataflow records: what the operations are for, and the critical
 * path. Each instruction's role and its share of the paths are members of ProfileInstruction. */
#pragma once

#include "reports/profile/parts/common.h"

typedef struct {
    /* These derived arrays of ProfileOperation split the profile's operations by their
     * instructions' roles. With PART_DATA_PATH, `data` sums their `data_operations` instead. */
    GArray *data, *address, *control;
    /* The thread that has the critical path made this many calls. */
    uint64_t path_calls;
    /* The arrays that were accessed on a stack take this many bytes, in the thread with the most.
     */
    uint64_t stack_array_bytes;
} ProfileDataflow;

/* The longest chain of dependences when each instruction takes a model's latency. */
typedef struct {
    const char *model;
    const char *latencies; /* This digest is equal for models with the same latencies. */
    uint64_t cycles;       /* This is derived. */
    uint64_t calls;        /* The thread that has the path made this many calls. */
} ProfileTimedPath;

extern const ProfilePart dataflow_part, timed_path_part;
