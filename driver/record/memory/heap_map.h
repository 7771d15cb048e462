/* Finds the live heap blocks by address. They do not overlap, and an empty one takes up one
 * byte. */
#pragma once

#include "driver/record/memory/extent.h"

typedef struct HeapMap HeapMap;

typedef struct HeapMapEntry {
    Extent extent;
    struct HeapMapEntry *next; /* This belongs to the map. */
} HeapMapEntry;

/* An arena is a heap block inside which the program's own pool allocates. It moves to `arenas` at
 * the pool's first allocation there, so that a heap block found in `innermost` never has others
 * inside it. */
typedef struct {
    HeapMap *innermost;
    HeapMap *arenas; /* This is NULL until there is an arena. */
} HeapMaps;

HeapMap *heap_map_new(void);
void heap_map_free(HeapMap *map);

/* The caller still owns the heap block, and must not change its bounds while it is in the map. */
void heap_map_insert(HeapMap *map, HeapMapEntry *entry);
void heap_map_remove(HeapMap *map, HeapMapEntry *entry);

/* Returns the lowest heap block that overlaps the range from `start` up to `end`, or NULL. The
 * range must not be empty. */
Extent *heap_map_first(HeapMap *map, uint64_t start, uint64_t end);
/* Returns the heap block that begins at `start`, or NULL. */
Extent *heap_map_at(HeapMap *map, uint64_t start);
