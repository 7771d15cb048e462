/* Finds where the calls of an inlined copy begin and end. */
#pragma once

#include "driver/program/inlining/flow_graph.h"

/* Adds the copy's CallMarks to `marks`, in no order, and fills in its `unfinished`.
 * copy_owners_assign() must have run on the graph. */
void copy_marks_add(const FlowGraph *graph, const InlinedHost *host, const MarkedCopy *copy,
                    GArray *marks);
