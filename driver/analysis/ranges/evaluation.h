/* Computes the lanes of an instruction for several executions at once, and records their inputs
 * and results. Each lane's kind of work is then looked up once, and not for each execution. */
#pragma once

#include "driver/analysis/ranges/lanes.h"
#include "driver/analysis/ranges/real_results.h"

typedef struct {
    const uint64_t *const *values; /* The values of each Run. */
    size_t count;
    uint32_t first_word; /* The instruction's captured words begin at this one of the values. */
    uint64_t extent;     /* The active lanes are the same in all executions. */
} Executions;

/* `columns` is an array of Column, which is used as scratch memory and grows as needed. */
void evaluate_lanes(GArray *lanes, const Executions *executions, GArray *columns);
