/* The translations of one program: makes them on demand and a little ahead, and links them. */
#pragma once

#include "driver/engine/fast/memory/arena.h"
#include "driver/engine/fast/runtime/shared.h"
#include "driver/engine/fast/translation/translate.h"
#include "driver/tracer/options.h"

typedef struct CodeCache CodeCache;

typedef struct {
    TranslationSpec spec;
    uint64_t entry, body, end;
} Translation;

CodeCache *code_cache_new(Trace *trace, Arena *arena);
void code_cache_free(CodeCache *cache);

/* NULL if the target has failed. `task` is any live thread. */
const Translation *code_cache_translate(CodeCache *cache, uint64_t address, FastMode mode,
                                        GPid task);
/* The translation that holds an address of the arena, or NULL. */
const Translation *code_cache_find(const CodeCache *cache, uint64_t address);
/* Drops the translations of code in a range. Threads that are in one may finish it. */
void code_cache_forget(CodeCache *cache, uint64_t start, uint64_t end);
/* The address of some code that has changed unseen since it was copied, or 0. */
uint64_t code_cache_find_stale(CodeCache *cache);
/* There is a second thread: from now on, accesses are stamped. */
void code_cache_order_threads(CodeCache *cache);

/* The block that a record's tag names. */
const BasicBlock *const *code_cache_blocks(const CodeCache *cache);
void code_cache_name_block(CodeCache *cache, const BasicBlock *block);
/* The block that each pair of counters belongs to. */
const GPtrArray *code_cache_counted(const CodeCache *cache);
