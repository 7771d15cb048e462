/* Finds the targets of the indirect jumps into which compilers turn a switch on x86-64. */
#pragma once

#include "driver/program/inlining/flow_graph.h"

/* Adds a FlowEdge for each entry of each table that it finds. The graph needs no edges yet. */
void jump_tables_read(const FlowGraph *graph, GArray *edges);
