/* What a recording is asked for. The command line fills it in, and the analyses read it. */
#pragma once

#include "reports/profile/profile.h"
#include "reports/profile/trace_row.h"

typedef struct Analysis Analysis;

/* The values that were given to one option of an analysis, such as --type. */
typedef struct {
    const char *name;         /* The option's name, without the dashes. */
    const char *const *texts; /* The values in the order given, ending in NULL. */
} OptionValues;

/* The latencies of a cost model, by which the critical path is measured in cycles. */
typedef struct {
    const char *name, *digest;
    /* Returns false if the model does not say. `type` is NULL for a load, store, move or branch. */
    bool (*find)(const void *model, const char *op, const char *type, uint32_t *cycles);
    const void *model;
} Latencies;

typedef struct {
    /* The analyses to choose from, ending in NULL. Each runs if its part is among `parts`. */
    const Analysis *const *analyses;
    /* The parts that the profile is to have. PART_ADDRESSES must agree with the recorder's Code. */
    bool parts[PART_COUNT];
    /* This array ends in a row without a name, and may be NULL. */
    const OptionValues *values;

    bool self;
    bool skips;                           /* Some function may have ROLE_SKIPPED. */
    uint64_t max_calls, max_instructions; /* Each is 0 for no limit. */
    uint64_t skip_calls;                  /* So many calls come before the first that counts. */
    uint32_t max_allocations;             /* The most rows of heap blocks that the profile keeps. */

    /* PART_TIMED_PATH needs these. */
    Latencies latencies;
    /* If set, this is called when a heap block ends that the region allocated or accessed. The row
     * has a site, but no stack. */
    void (*on_allocation)(void *context, const Profile *profile,
                          const ProfileAllocation *allocation);
    void *on_allocation_context;
    /* If set, this is called for every access and branch, in order. It needs PART_OBJECTS. */
    void (*on_trace)(void *context, const TraceRow *row);
    void *on_trace_context;
} RecorderOptions;

/* Returns all values of an analysis's option, ending in NULL, or NULL if it was not given. */
const char *const *recorder_option_values(const RecorderOptions *options, const char *name);
/* Returns the last value of an analysis's option, or `otherwise` if it was not given. */
const char *recorder_option_value(const RecorderOptions *options, const char *name,
                                  const char *otherwise);
