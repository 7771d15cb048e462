/* The lives of heap blocks, from their allocation to their entry in the ledger. */
#pragma once

#include "driver/analysis/analysis.h"
#include "driver/analysis/places.h"

typedef struct Heap Heap;

/* Fills in `maps` and keeps the live blocks there, where the caller charges accesses to them. */
Heap *heap_new(const RecorderOptions *options, Catalog *catalog, Places *places, HeapMaps *maps);
void heap_free(Heap *heap);

void heap_event(Heap *heap, const Context *context, const Event *event);
/* Ends the blocks that are still live, and writes the heap's part of the profile. */
void heap_write(Heap *heap, const Context *context);
