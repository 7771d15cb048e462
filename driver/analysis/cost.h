/* The counting rules for one execution, as sums. */
#pragma once

#include "driver/events/event.h"
#include "reports/profile.h"

/* Leaves `branches_taken` at 0. `values` is only read for an irregular instruction. */
Cost cost_of_instruction(const Instruction *instruction, const uint64_t *values);
Cost cost_of_block(const Block *block, const uint64_t *values);

void cost_add_times(Cost *sum, const Cost *part, uint64_t times);
Cost cost_since(const Cost *now, const Cost *before);
