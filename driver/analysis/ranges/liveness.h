/* Finds which bytes of each result are used, along the ways that the program took. A byte is used
 * if it leads to a store, an address, a branch, or the value that a chosen function returns.
 *
 * The other bytes hold junk: the upper lanes of a horizontal sum, say, or the top of a register in
 * which a compiler multiplies two shorts. */
#pragma once

#include "driver/analysis/ranges/flow.h"

/* Sets each site's `used_bytes`. `blocks` has a FlowBlock or NULL for each id of a basic block. */
void liveness_find(const GPtrArray *blocks, const Convention *convention);
