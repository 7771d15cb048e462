/* The translations of one program: makes them on demand and a little ahead, and links them. */
#pragma once

#include "driver/engine/fast/arena.h"
#include "driver/engine/fast/shared.h"
#include "driver/engine/fast/translate.h"
#include "driver/tracer/options.h"

typedef struct Cache Cache;

typedef struct {
    Recipe recipe;
    uint64_t entry, body, end;
} Translation;

Cache *cache_new(Trace *trace, Arena *arena);
void cache_free(Cache *cache);

/* NULL if the target has failed. `task` is any live thread. */
const Translation *cache_translate(Cache *cache, uint64_t address, Flavor flavor, GPid task);
/* The translation that holds an address of the arena, or NULL. */
const Translation *cache_holding(const Cache *cache, uint64_t address);
/* Drops the translations of code in a range. Threads that are in one may finish it. */
void cache_forget(Cache *cache, uint64_t start, uint64_t end);
/* The address of some code that has changed unseen since it was copied, or 0. */
uint64_t cache_find_stale(Cache *cache);
/* There is a second thread: from now on, accesses are stamped. */
void cache_order_threads(Cache *cache);

/* The block that a record's tag names. */
const BasicBlock *const *cache_blocks(const Cache *cache);
void cache_name_block(Cache *cache, const BasicBlock *block);
/* The block that each pair of counters belongs to. */
const GPtrArray *cache_counted(const Cache *cache);
