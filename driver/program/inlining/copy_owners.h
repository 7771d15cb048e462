/* Decides which of a host's instructions belong to which of its copies. */
#pragma once

#include "driver/program/inlining/flow_graph.h"

/* Sets each node's `copy` to the innermost of `copies` (MarkedCopy) that it belongs to, and sets
 * its `possible_owner`. */
void copy_owners_assign(FlowGraph *graph, const GPtrArray *copies);
