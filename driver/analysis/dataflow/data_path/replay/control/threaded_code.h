/* A compiler may copy what follows a choice, such as the next turn of a loop, into its sides. They
 * then meet late or never, and the choice shows only in which copy runs. This compares the sides up
 * to their next tests on data, to find the instructions in which the copies differ. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/control/untaken_way.h"
#include "driver/analysis/dataflow/data_path/replay/control/value_numbers.h"

typedef struct {
    GArray
        *differing; /* These are the rows (uint32_t) of those instructions, in ascending order. */
    /* A place has a number other than 0 here if only instructions that all copies have write it. */
    ValueNumbers shared;
} ThreadedCode;

/* Returns false if the sides are not copies. They stay within `loop`, unless that is PROFILE_NONE,
 * and meet at `join`. `untaken` may be NULL. The caller frees ThreadedCode.differing. */
bool threaded_code_find(LiftedCode *code, const LiftedSite *branch, uint32_t loop, uint32_t join,
                        const UntakenWay *untaken, Variables *variables, ThreadedCode *threaded);
