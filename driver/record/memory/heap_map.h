/* Finds the live heap blocks by address. Blocks do not overlap; an empty one takes up a byte. */
#pragma once

#include "driver/record/memory/extent.h"

typedef struct HeapMap HeapMap;

/* A block moves to `arenas` once a pool makes a block inside it, so that what is found in
 * `innermost` needs no second look. */
typedef struct {
    HeapMap *innermost;
    HeapMap *arenas; /* NULL until there is one */
} HeapMaps;

HeapMap *heap_map_new(void);
void heap_map_free(HeapMap *map);

/* The block stays the caller's, and its bounds must not change while it is in the map. Once
 * removed it must be closed, and not be freed. */
void heap_map_insert(HeapMap *map, Extent *heap_block);
void heap_map_remove(HeapMap *map, const Extent *heap_block);

/* The block that holds all of an access, if it was lately inserted or found there; else NULL. */
Extent *heap_map_recent(const HeapMap *map, uint64_t address, uint64_t size);
/* The lowest block that overlaps start..end, or NULL. */
Extent *heap_map_first(HeapMap *map, uint64_t start, uint64_t end);
