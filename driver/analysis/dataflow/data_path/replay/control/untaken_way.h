/* Reads the code on the side of a branch that the run never took. A circuit has that side too: a
 * limit that was never reached still lies on the path of the value that it limits. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/control/value_numbers.h"

typedef struct {
    uint32_t row; /* The way leads back to this instruction that ran. */
    bool has_branch;
    ValueNumbers written; /* The places that it writes have a number other than 0. */
} UntakenWay;

/* Returns false unless the branch has such a side, and that soon leads back into the code that ran
 * within the branch's loop. So ways that call, return or leave the loop are not found. */
bool untaken_way_find(LiftedCode *code, const LiftedSite *branch, Variables *variables,
                      UntakenWay *way);
