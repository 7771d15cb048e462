/* The instructions from a load-exclusive to its store. The store fails if the thread is stopped in
 * between, so they run as one, and what they did is worked out from where they ended. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

enum { EXCLUSIVE_MAX_LENGTH = 16, EXCLUSIVE_MAX_EXITS = 4 };

typedef struct {
    const BasicBlock *blocks[EXCLUSIVE_MAX_LENGTH]; /* of one instruction each */
    uint32_t length;
    uint64_t exits[EXCLUSIVE_MAX_EXITS];
    uint32_t exit_count;
    RegisterSet reads;
    Registers before;
} ExclusiveSequence;

/* NULL if no store follows by a plain way. The caller fills in `before`, and frees it. */
ExclusiveSequence *exclusive_find(Trace *trace, const BasicBlock *first);
/* Reports what ran, for a thread that has stopped at `pc` with `after` holding its `reads`. */
void exclusive_report(Trace *trace, const Thread *thread, const ExclusiveSequence *sequence,
                      uint64_t pc, const Registers *after);
