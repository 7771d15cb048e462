/* The loops of the code that ran. They follow from a profile's instructions and jumps, so every
 * profile with PART_CALLS has them. They are written to the JSON for scripts, and never read. */
#pragma once

#include "reports/profile/loops/recurrence.h"

typedef struct {
    uint32_t parent; /* This is the index of an earlier loop, or PROFILE_NONE. */
    uint32_t depth;  /* An outermost loop has 1. */
    uint32_t header; /* Each turn begins with this instruction. */
    uint32_t function, file, line;
    uint64_t entries, iterations;
    uint64_t empty_turns; /* These only found that the loop was done, and are no iterations. */
    /* These cover the loop's own code with its inner loops, but not the functions that it calls. */
    Cost cost;
    GArray *operations; /* ProfileOperation */
    uint64_t calls;
    struct {
        double instructions, operations, flops, bytes_read, bytes_written;
    } per_iteration;
    Recurrence recurrence; /* This is zeroed until loops_add_recurrences(). */
} ProfileLoop;

extern const Schema loop_schema;

/* Returns an array of ProfileLoop, in which each is followed by those inside it. The profile must
 * have PART_CALLS. */
GArray *profile_find_loops(const Profile *profile);
/* Finds the recurrences of those loops, if the profile has PART_GRAPH. `latencies` is as for
 * recurrence_find(). Fails if the graph is damaged. */
bool loops_add_recurrences(GArray *loops, const Profile *profile, const uint32_t *latencies,
                           GError **error);
