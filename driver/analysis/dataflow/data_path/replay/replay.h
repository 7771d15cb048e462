/* Replays the log of runs into nodes. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/nodes.h"

typedef struct {
    uint64_t calls;
    bool is_cut;           /* The nodes are of the beginning of the first call. */
    uint64_t instructions; /* They stand for this many counted instructions. */
} Coverage;

/* Replays as many whole calls as the limits allow, and fills in LiftedCode.followed. `is_cut` says
 * that the log ends within a call. */
Coverage replay_log(LiftedCode *code, RunLog *log, bool is_cut, Nodes *nodes);
