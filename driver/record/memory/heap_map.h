/* Finds the live heap blocks by address. Blocks do not overlap; an empty one takes up a byte. */
#pragma once

#include "driver/record/memory/extent.h"

typedef struct BlockMap BlockMap;

/* A block moves to `arenas` once a pool makes a block inside it, so that what is found in
 * `innermost` needs no second look. */
typedef struct {
    BlockMap *innermost;
    BlockMap *arenas; /* NULL until there is one */
} HeapMaps;

BlockMap *block_map_new(void);
void block_map_free(BlockMap *map);

/* The block stays the caller's, and its bounds must not change while it is in the map. Once
 * removed it must be closed, and not be freed. */
void block_map_insert(BlockMap *map, Extent *block);
void block_map_remove(BlockMap *map, const Extent *block);

/* The block that holds all of an access, if it was lately inserted or found there; else NULL. */
Extent *block_map_recent(const BlockMap *map, uint64_t address, uint64_t size);
/* The lowest block that overlaps start..end, or NULL. */
Extent *block_map_first(BlockMap *map, uint64_t start, uint64_t end);
