/* A compiler may copy what follows a choice, such as the next turn of a loop, into its sides. They
 * then meet late or never, and the choice shows only in which copy runs. This compares the sides up
 * to their next tests on data, to find the instructions in which the copies differ. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/control/untaken_way.h"
#include "driver/analysis/dataflow/data_path/replay/control/value_numbers.h"

typedef struct {
    /* These are the rows (uint32_t) of the source's own sides, which come before the copies, and of
     * the instructions in which the copies differ. */
    GArray *own, *differing;
    ValueNumbers own_results; /* A place has a number other than 0 here if an own side writes it. */
    /* A place has a number other than 0 here if only instructions that all copies have write it. */
    ValueNumbers shared;
} ThreadedCode;

/* The sides stay within `loop`, unless that is PROFILE_NONE, and meet at the row `join`. */
typedef struct {
    uint32_t loop, join;
    bool has_loop, has_later_tests; /* These are as in a BranchRegion. */
} RegionShape;

/* Returns false if the sides are not copies. `untaken` may be NULL. The caller frees the arrays. */
bool threaded_code_find(LiftedCode *code, const LiftedSite *branch, const RegionShape *region,
                        const UntakenWay *untaken, Variables *variables, ThreadedCode *threaded);
