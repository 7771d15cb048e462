/* Tells the sink where a remote thread's stack is, which is taken to be the range that its stack
 * pointer was seen to cover. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* What some instructions do with the stack, in offsets from the stack pointer before them. */
typedef struct {
    int64_t lowest, moved;
    bool is_lost; /* The last moves the stack pointer by an amount that is not known. */
} StackReach;

/* Looks at the instructions from `first` up to `end`. A basic block ends wherever the stack pointer
 * moves by an unknown amount, so the offsets are known. */
StackReach stacks_reach(const Trace *trace, const BasicBlock *block, uint32_t first, uint32_t end);
/* Notes that the thread is about to use its stack from `sp` down to `lowest`. If `callers` is
 * given, that may be another stack than before. */
void stacks_extend(Trace *trace, Thread *thread, uint64_t sp, uint64_t lowest,
                   const Callers *callers);
/* Implements Platform.find_stack. */
bool stacks_extend_at_entry(Trace *trace, Thread *thread, const uint64_t *return_address);
