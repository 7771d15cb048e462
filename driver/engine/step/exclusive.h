/* Runs the instructions from a load-exclusive to its store-exclusive. The store fails if the thread
 * is stopped in between, so they run without a stop, and what they did is worked out from where
 * they ended. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

enum { EXCLUSIVE_MAX_EXITS = 4 };

typedef struct {
    const BasicBlock *blocks[EXCLUSIVE_MAX_LENGTH]; /* Each has one instruction. */
    uint32_t length;
    uint64_t exits[EXCLUSIVE_MAX_EXITS];
    uint32_t exit_count;
    RegisterSet reads;
    Registers before;
} ExclusiveSequence;

/* Returns the sequence that begins with `first`, or NULL if no store follows in straight-line code.
 * The caller fills in `before`, and frees the sequence. */
ExclusiveSequence *exclusive_find(Trace *trace, const BasicBlock *first);
/* Reports the instructions that ran, for a thread that has stopped at `pc`. `after` holds the
 * registers in the sequence's `reads`. */
void exclusive_report(Trace *trace, const Thread *thread, const ExclusiveSequence *sequence,
                      uint64_t pc, const Registers *after);
