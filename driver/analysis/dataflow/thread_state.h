/* Takes one thread's instructions in order, and gives each value its chains and its source. */
#pragma once

#include "driver/analysis/dataflow/chains.h"
#include "driver/analysis/dataflow/shadow.h"
#include "driver/analysis/dataflow/step.h"

typedef struct {
    Graph *graph;
    uint32_t measures; /* 1, or 2 with latencies */
    uint64_t call;     /* a number that no other call has, in any thread */
    uint64_t stack_low, stack_high, region_sp;
    Chains chains[MEASURES];
    Shadow *shadow;
    Value cells[CELL_COUNT];
} Strand;

Strand *strand_new(Graph *graph, uint32_t measures);
void strand_free(Strand *strand);

/* What follows comes after all that went before, and knows none of its values. */
void strand_begin_call(Strand *strand, uint64_t call);

/* `steps` are those of the run's block. Code that is not `counted` passes dependences on, and adds
 * nothing to their length. */
void strand_run(Strand *strand, Step *const *steps, uint32_t length, const uint64_t *values,
                bool counted);
