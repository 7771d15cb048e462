/* Decides whether each instruction's operations serve data, addresses or loop control, from where
 * their results went. */
#pragma once

#include "driver/analysis/dataflow/loop_facts.h"
#include "driver/analysis/dataflow/source_graph.h"
#include "driver/program/code.h"

typedef enum { FOR_CONTROL, FOR_ADDRESS, FOR_DATA } OperationRole;

typedef struct {
    OperationRole role;
    bool is_recurrent; /* Its result comes back to it as an input, and not by way of an array. */
    bool decides;      /* Its result is data, and decided where control went. */
    bool changes;      /* Its result is made from a counter, a recurrence or input data. */
    bool varies;       /* Its result is made from input data. */
    bool is_counter;
    bool only_chooses; /* It steps a counter that is tested, ends no loop, and is no mere index. */
    bool may_be_state; /* It steps or tests a counter that serves no address and ends no loop. */
    bool is_indexed;   /* It accesses memory at an address that changes in that way. */
    bool chases;       /* It loads from an address that comes from what it loaded before. */
    bool branches_on_data; /* It is a branch, and what it tested `decides`. */
} SourceRole;

/* Returns an array with the role of each source. The caller frees it. */
SourceRole *graph_find_roles(SourceGraph *graph, LoopFacts *loops);
