/* Finds, for a branch that decides on data, where its ways meet again and which values they leave
 * different. Those values wait for the branch's test, as they would for a select's. Whatever the
 * compiler has only copied into each way does not. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/control/value_numbers.h"

typedef struct {
    uint32_t count;
    ChosenValue *all;
} ChosenValues;

typedef struct {
    uint32_t count;
    uint32_t *all; /* They ascend. */
} Rows;

struct BranchRegion {
    uint32_t loop; /* All ways stay within this loop, unless it is PROFILE_NONE. */
    uint32_t join; /* They meet at this row, or at the function's return if it is PROFILE_NONE. */
    bool has_loop; /* A way has a loop, or the branch is a loop's exit. */
    /* A circuit may work out both sides of a choice while it tests, but not a loop on one of them.
     * All that is on the way then waits. */
    bool is_long;
    /* The ways go on to the tests of a later turn before they all meet. The compiler has then made
     * a state of which way runs, and each test waits for those before it. */
    bool has_later_tests;
    ChosenValues chosen;
    /* The rest is for ways that end in copies of the same code. Each may begin with the source's
     * own side of the choice, whose rows need not wait, and whose results wait once it is over. In
     * the copies, the rows that differ wait. */
    Rows own, waiting;
    ChosenValues own_results;
};

/* `outer` is the region of the branch on whose way this one lies, or NULL. The result lives as long
 * as the code. */
BranchRegion *branch_region_find(LiftedCode *code, const LiftedSite *branch,
                                 const BranchRegion *outer);

bool rows_contain(const Rows *rows, uint32_t row);
