/* Computes the results of an integer micro-operation, for several executions at once. */
#pragma once

#include "driver/decode/micro_operation.h"

/* The inputs are extended to 64 bits, and the results are not yet cut to their size. Returns false
 * if a result is not known. */
bool compute_integers(const MicroOperation *step, const int64_t *a, const int64_t *b, size_t count,
                      int64_t *to);
