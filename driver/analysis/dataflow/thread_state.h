/* Takes one thread's instructions in order, and gives each value its chains and its source. */
#pragma once

#include "driver/analysis/dataflow/chains.h"
#include "driver/analysis/dataflow/shadow.h"
#include "driver/analysis/dataflow/static_instruction.h"

typedef struct {
    SourceGraph *graph;
    uint32_t measures; /* 1, or 2 with latencies */
    uint64_t call;     /* a number that no other call has, in any thread */
    uint64_t stack_low, stack_high, region_sp;
    Chains chains[MEASURES];
    Shadow *shadow;
    ShadowValue cells[CELL_COUNT];
} ThreadState;

ThreadState *thread_state_new(SourceGraph *graph, uint32_t measures);
void thread_state_free(ThreadState *thread_state);

/* What follows comes after all that went before, and knows none of its values. */
void thread_state_begin_call(ThreadState *thread_state, uint64_t call);

/* `insns` are those of the run's block. Code that is not `counted` passes dependences on, and adds
 * nothing to their length. */
void thread_state_run(ThreadState *thread_state, StaticInstruction *const *insns, uint32_t length,
                      const uint64_t *values, bool counted);
