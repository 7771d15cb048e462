/* Takes a thread that has stopped in a translation, or in the runtime, back to the original code,
 * so that the program and the rest of stepcount never see an address of the arena. */
#pragma once

#include "driver/engine/fast/memory/arena.h"
#include "driver/engine/fast/rings.h"
#include "driver/engine/fast/translation/code_cache.h"
#include "driver/engine/fast/translation/patcher.h"
#include "driver/gdb/target.h"
#include "driver/tracer/options.h"

typedef struct {
    bool is_ours; /* the signal is, and not the program's */
    bool wants_context;
    bool must_step;                /* The copy of its next block cannot be run. */
    bool steps_itself;             /* The program has set the trap flag. */
    bool may_leave;                /* it has just made a transfer that can end a scope */
    const BasicBlock *system_call; /* one that it is in, or has just made */
    uint64_t number;               /* of that */
} Recovery;

/* Logs the part of a block that has run. `reader` is NULL for a thread without a context. */
bool recover(Trace *trace, Arena *arena, CodeCache *cache, const Patcher *patcher,
             RingReader *reader, const Stop *stop, Recovery *recovery);
