/* Tracks the program's heap blocks from the allocators' events. A heap block is in the address map
 * while it is live, and goes into the heap statistics when it ends. */
#pragma once

#include "driver/record/analysis.h"
#include "driver/record/memory/address_map.h"

typedef struct Heap Heap;

/* Creates the heap's part of `address_map`, and keeps the live heap blocks there. The caller
 * charges accesses to them. */
Heap *heap_new(const RecorderOptions *options, ProfileBuilder *builder, AddressMap *address_map);
void heap_free(Heap *heap);

/* Returns the origin of the heap block whose extent this is, and sets the name of its allocator. */
Origin *heap_block_origin(const Extent *extent, const char **allocator);

void heap_event(Heap *heap, const EventContext *context, const Event *event);
/* Ends the heap blocks that are still live, and writes the heap's part of the profile. */
void heap_write(Heap *heap, const EventContext *context);
