/* The targets of the indirect jumps that compilers make of a switch on x86-64. */
#pragma once

#include "driver/program/inlining/flow_graph.h"

/* Adds a FlowEdge for each entry of each table that it finds. Needs only the graph's nodes. */
void jump_tables_read(const FlowGraph *graph, GArray *edges);
