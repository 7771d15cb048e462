/* Finds the live heap blocks by address. They do not overlap, and an empty one takes up one
 * byte. */
#pragma once

#include "driver/record/memory/extent.h"

typedef struct HeapMap HeapMap;

/* An arena is a heap block inside which the program's own pool allocates. It moves to `arenas` at
 * the pool's first allocation there, so that a heap block found in `innermost` never has others
 * inside it. */
typedef struct {
    HeapMap *innermost;
    HeapMap *arenas; /* This is NULL until there is an arena. */
} HeapMaps;

HeapMap *heap_map_new(void);
void heap_map_free(HeapMap *map);

/* The caller still owns the heap block, and must not change its bounds while it is in the map.
 * After removing it, the caller must close it and must not free it, because hints still point to
 * it. */
void heap_map_insert(HeapMap *map, Extent *heap_block);
void heap_map_remove(HeapMap *map, const Extent *heap_block);

/* A quick lookup that returns the heap block which holds the whole access, if that was recently
 * inserted or found at this address. Otherwise it returns NULL. */
Extent *heap_map_recent(const HeapMap *map, uint64_t address, uint64_t size);
/* Returns the lowest heap block that overlaps the range from `start` up to `end`, or NULL. */
Extent *heap_map_first(HeapMap *map, uint64_t start, uint64_t end);
