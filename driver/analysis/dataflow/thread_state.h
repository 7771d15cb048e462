/* Takes one thread's instructions in order, and gives each value in its registers and memory a
 * chain of dependences and a source. */
#pragma once

#include "driver/analysis/dataflow/dependence_chains.h"
#include "driver/analysis/dataflow/shadow_memory.h"
#include "driver/analysis/dataflow/static_instruction.h"
#include "driver/util/byte_set.h"

typedef struct {
    SourceGraph *graph;
    uint32_t measures; /* This is 1, or 2 if there are latencies. */
    uint64_t call;     /* A number for the current call that no other call has, in any thread. */
    uint64_t stack_low, stack_high, region_sp;
    Chains chains[MEASURES];
    Shadow *shadow;
    /* A byte of the stack belongs to an array if an instruction accessed it and, in the same call,
     * another place on the stack. That leaves out scalars, spills and saved registers. The bytes
     * count from the stack pointer at the region's entry, so that calls at different depths
     * coincide. */
    ByteSet stack_arrays;
    ShadowValue cells[CELL_COUNT];
} ThreadState;

ThreadState *thread_state_new(SourceGraph *graph, uint32_t measures);
void thread_state_free(ThreadState *thread_state);

/* Begins a call. Its chains start where the longest earlier chain ends, and it depends on no
 * earlier value. */
void thread_state_begin_call(ThreadState *thread_state, uint64_t call);

/* Executes one run, whose basic block has the instructions `insns`. Code that is not `counted`
 * passes dependences on, but adds nothing to their length. */
void thread_state_run(ThreadState *thread_state, StaticInstruction *const *insns, uint32_t length,
                      const uint64_t *values, bool counted);
