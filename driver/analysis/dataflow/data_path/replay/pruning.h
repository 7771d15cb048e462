/* Takes out of the graph what is not on the data path: results that were discarded, lanes that
 * nothing used, and joins of a single node. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/nodes.h"

/* Afterwards the nodes are numbered from 0, as data_graph.h has them, but for their kinds. Each
 * NodeKind has its `count` and `used_bytes`, and the facts are no longer valid. */
void prune_nodes(Nodes *nodes);
