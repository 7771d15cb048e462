/* The code cache holds the translations of one program. It makes them on demand and a little ahead
 * of need, and links their exits directly to each other. */
#pragma once

#include "driver/engine/fast/memory/arena.h"
#include "driver/engine/fast/runtime/shared.h"
#include "driver/engine/fast/translation/spec.h"
#include "driver/tracer/options.h"

typedef struct CodeCache CodeCache;

typedef struct {
    TranslationSpec spec;
    uint64_t entry, body, end;
} Translation;

CodeCache *code_cache_new(Trace *trace, Arena *arena);
void code_cache_free(CodeCache *cache);

/* Returns the translation of `address`, making it if need be, or NULL if the target has failed.
 * `task` is any live thread. */
const Translation *code_cache_translate(CodeCache *cache, uint64_t address, FastMode mode,
                                        GPid task);
/* Translates one more basic block that may follow the last one that was asked for. Returns false if
 * none is likely enough. */
bool code_cache_translate_ahead(CodeCache *cache);
/* Call this at each stop of the program, which may have loaded or changed code. */
void code_cache_note_stop(CodeCache *cache);
/* Returns the translation that contains an address of the arena, or NULL. */
const Translation *code_cache_find(const CodeCache *cache, uint64_t address);
/* Drops the translations of the code in a range. A thread that is inside one may still finish
 * it. */
void code_cache_forget(CodeCache *cache, uint64_t start, uint64_t end);
/* Returns the address of code that has changed unnoticed since it was translated, or 0. */
uint64_t code_cache_find_stale(CodeCache *cache);
/* Call this once the program has a second thread. From then on, records of memory accesses are
 * stamped, so that they can be ordered against other threads' heap events. */
void code_cache_order_threads(CodeCache *cache);

/* Returns the basic blocks, indexed by the id in a record's tag. */
const BasicBlock *const *code_cache_blocks(const CodeCache *cache);
/* Enters a basic block in that table. */
void code_cache_name_block(CodeCache *cache, const BasicBlock *block);
/* Returns the basic blocks, indexed by their pair of counters. */
const GPtrArray *code_cache_counted(const CodeCache *cache);
