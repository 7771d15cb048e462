/* Finds the owner of an address outside the heap: a thread's stack, a module's variable, or other
 * memory. */
#pragma once

#include "driver/program/event.h"
#include "driver/record/memory/heap_map.h"
#include "driver/record/profile_builder.h"
#include "driver/record/symbol_lock.h"
#include "driver/symbols/elf/data_symbols.h"

typedef struct NonHeapMap NonHeapMap;

typedef struct {
    /* The extent to charge. If its size is 0, an inline cache cannot remember it. */
    Extent *extent;
    Area area;
    uint64_t end; /* The end of the addresses that it owns, unless a heap block begins earlier. */
    /* Other heap blocks lie inside the extent, so an inline cache must not remember it. */
    bool is_arena;
} AddressOwner;

NonHeapMap *non_heap_map_new(SymbolLock *lock);
void non_heap_map_free(NonHeapMap *non_heap);

/* Takes the events that add or remove a module, a stack or thread-local storage, and ignores the
 * others. */
void non_heap_map_event(NonHeapMap *non_heap, const Event *event);
/* Closes the extents that overlap a new heap block, so that no inline cache charges them for it. */
void non_heap_map_exclude(NonHeapMap *non_heap, uint64_t start, uint64_t size);

/* Returns the owner of `address`, which must not be in any heap block of `heap`. */
AddressOwner non_heap_map_find(NonHeapMap *non_heap, const HeapMaps *heap, uint64_t address);
/* Returns the module that holds `address`, or a placeholder without a binary if none does. */
const Module *non_heap_map_module(const NonHeapMap *non_heap, uint64_t address);

/* Returns the variable of an extent of AREA_GLOBALS, or NULL if the extent is a gap between two. */
const Variable *non_heap_map_variable(const Extent *extent, const Module **module);

/* Returns the thread-local variable of an extent of AREA_OTHER, or NULL if it is none. */
const Variable *non_heap_map_thread_variable(const NonHeapMap *non_heap, const Extent *extent,
                                             const Module **module);

/* Writes the rows of the globals, and adds every extent's traffic and misses to its area. */
void non_heap_map_write(NonHeapMap *non_heap, ProfileBuilder *builder,
                        ProfileArea areas[AREA_COUNT]);
