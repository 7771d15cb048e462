/* Finds, for a branch that decides on data, where its ways meet again and which values they leave
 * different. Those values wait for the branch's test, as they would for a select's. Whatever the
 * compiler has only copied into each way does not. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/control/value_numbers.h"

struct BranchRegion {
    uint32_t loop; /* All ways stay within this loop, unless it is PROFILE_NONE. */
    uint32_t join; /* They meet at this row, or at the function's return if it is PROFILE_NONE. */
    bool has_loop; /* A way has a loop, or the branch is a loop's exit. */
    /* A way has a loop or a further test. A circuit may work out both sides of a short choice while
     * it tests, but here all that is on the way waits. */
    bool is_long;
    uint32_t chosen_count, waiting_count;
    ChosenValue *chosen;
    /* If the ways are copies of each other, the rows in which they differ wait. They ascend. */
    uint32_t *waiting;
};

/* The result lives as long as the code. */
BranchRegion *branch_region_find(LiftedCode *code, const LiftedSite *branch);

bool branch_region_waits(const BranchRegion *region, uint32_t row);
