/* Decodes a host into a FlowGraph, finds its edges, and gives each node its row of the line table.
 */
#pragma once

#include "driver/program/inlining/flow_graph.h"

/* `entry` is the address at which the host is called. No node has a copy yet. The host must outlive
 * the graph. */
FlowGraph *flow_graph_new(Binary *binary, Decoder *decoder, const InlinedHost *host,
                          uint64_t entry);
