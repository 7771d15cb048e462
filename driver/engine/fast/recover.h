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
    bool is_ours; /* The signal is stepcount's own, and not the program's. */
    bool wants_context;
    bool must_step;    /* The translation of the thread's next basic block cannot be run. */
    bool steps_itself; /* The program has set the trap flag. */
    bool may_leave;    /* The thread has just made a jump or return that can end a scope. */
    /* The system call that the thread is in or has just made, or NULL. */
    const BasicBlock *system_call;
    uint64_t number; /* The number of that call. */
} Recovery;

/* Restores the thread's registers, and logs the part of a basic block that has run. `reader` is
 * NULL for a thread without a context. Returns false if the thread is dying or the target has
 * failed. */
bool recover(Trace *trace, Arena *arena, CodeCache *cache, const Patcher *patcher,
             RingReader *reader, const Stop *stop, Recovery *recovery);
/* Does the same for a thread that is to run without the arena, and without the patches, from now
 * on.
 */
bool recover_for_good(Trace *trace, Arena *arena, CodeCache *cache, const Patcher *patcher,
                      RingReader *reader, uint32_t thread);
/* Moves a thread from a trampoline's displaced instructions to where they were. It cannot run there
 * natively while the patch is in place. */
bool recover_from_trampoline(Target *target, const Patcher *patcher, uint32_t thread);
