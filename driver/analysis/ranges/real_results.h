/* Computes the results of a floating-point micro-operation, for several executions at once. All
 * types up to f64 are computed as doubles, and then rounded. */
#pragma once

#include "driver/decode/micro_operation.h"

enum { MAX_EXECUTIONS = 128 };

/* One value of each execution. */
typedef union {
    int64_t integers[MAX_EXECUTIONS];
    double reals[MAX_EXECUTIONS];
} Column;

/* These two turn the bits in `integers` into the `reals` that they encode, and back. */
void reals_decode(OperandType type, Column *column, size_t count);
void reals_encode(OperandType type, Column *column, size_t count);
void reals_round(OperandType type, Column *column, size_t count);

/* Returns false if a result is not known. */
bool compute_reals(const MicroOperation *step, const double *a, const double *b, size_t count,
                   double *to);
