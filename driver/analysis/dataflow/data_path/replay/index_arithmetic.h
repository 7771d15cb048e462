/* Finds the integer operations that only work out addresses and the bounds of loops, though their
 * instructions' roles say data. A role goes by where an instruction's results may go, while the
 * graph has where each of them went. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/nodes.h"

/* Sets NodeKind.is_index_arithmetic. The live nodes must be known. */
void index_arithmetic_find(Nodes *nodes);
