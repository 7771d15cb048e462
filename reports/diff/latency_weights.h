/* The latencies by which a diff weighs a change. */
#pragma once

#include "reports/diff/diff.h"

/* Looks up a latency in the diff's model or, without a model, among figures typical of x86-64.
 * Returns false if the model has none. `op` may also be "load", "store", "move" or "branch", with a
 * NULL type. */
bool diff_latency(const Diff *diff, const char *op, const char *type, uint32_t *cycles);
/* Returns the summed latency of an instruction's operations and its store. An instruction with
 * neither has the latency of its load, branch or move. */
uint64_t diff_instruction_latency(const Diff *diff, const ProfileInstruction *instruction);
