/* Replays the log of runs into nodes. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/nodes.h"

typedef struct {
    uint64_t calls;
    bool is_cut;           /* The nodes are of the beginning of the first call. */
    uint64_t instructions; /* They stand for this many counted instructions. */
} Coverage;

typedef struct {
    uint32_t operations;      /* The replay stops at this many, even within a call. */
    uint32_t call_operations; /* No further call begins after this many. */
    bool is_cut;              /* The log ends within a call. */
} ReplayLimits;

/* Replays as many whole calls as the limits allow, and fills in LiftedCode.followed. */
Coverage replay_log(LiftedCode *code, RunLog *log, const ReplayLimits *limits, Nodes *nodes);
