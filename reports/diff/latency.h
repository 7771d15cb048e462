/* The latencies by which a diff weighs a change. */
#pragma once

#include "reports/diff/diff.h"

/* The diff's model's, or else one typical of x86-64; false if that source has none. `op` may also
 * be "load", "store", "move" or "branch", with no type. */
bool diff_latency(const Diff *diff, const char *op, const char *type, uint32_t *cycles);
/* That of an instruction's operations and its store, or else of its load or move. */
uint64_t diff_instruction_latency(const Diff *diff, const ProfileInstruction *instruction);
