/* Reads the code on the side of a branch that the run never took. A circuit has that side too: a
 * limit that was never reached still lies on the path of the value that it limits. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/lifted_code.h"

enum { MAX_UNTAKEN = 48 };

typedef struct {
    uint32_t row; /* The way leads back to this instruction that ran. */
    uint32_t count;
    const LiftedSite *sites[MAX_UNTAKEN];
} UntakenWay;

typedef enum {
    UNTAKEN_UNKNOWN, /* There is no such side, or it makes a call, as the handling of errors does.
                      */
    UNTAKEN_REJOINS, /* It soon leads back into the code that ran within the branch's loop. */
    UNTAKEN_LEAVES,  /* It soon returns, or leaves that loop. */
} UntakenEnd;

UntakenEnd untaken_way_find(LiftedCode *code, const LiftedSite *branch, UntakenWay *way);
