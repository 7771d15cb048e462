/* The lives of heap blocks, from their allocation to their entry in the heap statistics. */
#pragma once

#include "driver/record/analysis.h"
#include "driver/record/memory/address_map.h"

typedef struct Heap Heap;

/* Completes `address_map` and keeps the live blocks there, where the caller charges accesses to
 * them. */
Heap *heap_new(const RecorderOptions *options, ProfileBuilder *builder, AddressMap *address_map);
void heap_free(Heap *heap);

/* Where the block that is this extent was made, and by which allocator. */
Origin *heap_block_origin(const Extent *extent, const char **allocator);

void heap_event(Heap *heap, const EventContext *context, const Event *event);
/* Ends the blocks that are still live, and writes the heap's part of the profile. */
void heap_write(Heap *heap, const EventContext *context);
