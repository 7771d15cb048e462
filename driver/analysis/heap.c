#include "driver/analysis/heap.h"

#include <string.h>

#include "driver/analysis/ledger.h"

enum { SLAB_BLOCKS = 1024 };

typedef struct HeapBlock {
    Extent extent;
    uint64_t id; /* 0 while the record is spare */
    uint64_t replaces, born;
    const char *allocator;
    union {
        Origin *origin;
        struct HeapBlock *next_spare;
    };
    uint32_t thread;
    bool made_in_region;
} HeapBlock;

/* A block that is in realloc's hands: no longer live, but back again if realloc fails. */
typedef struct {
    HeapBlock *block;
    uint32_t thread;
    uint64_t address, size, since;
} Resizing;

struct Heap {
    Profile *profile;
    Places *places;
    BlockMap *map;
    Origins *origins;
    Ledger *ledger;
    GPtrArray *slabs;
    HeapBlock *spare;
    GArray *resizing;
    GArray *latest; /* by thread: the id of the last block that it made */
    uint64_t made, live_blocks, live_bytes;
};

Heap *heap_new(const RecorderOptions *options, Catalog *catalog, Places *places, BlockMap *map)
{
    Heap *heap = g_new(Heap, 1);
    *heap = (Heap){
        .profile = catalog_profile(catalog),
        .places = places,
        .map = map,
        .origins = origins_new(catalog, places),
        .slabs = g_ptr_array_new_with_free_func(g_free),
        .resizing = g_array_new(FALSE, FALSE, sizeof(Resizing)),
        .latest = g_array_new(FALSE, TRUE, sizeof(uint64_t)),
    };
    heap->ledger = ledger_new(options, catalog, heap->origins);
    return heap;
}

void heap_free(Heap *heap)
{
    ledger_free(heap->ledger);
    origins_free(heap->origins);
    g_ptr_array_unref(heap->slabs);
    g_array_unref(heap->resizing);
    g_array_unref(heap->latest);
    g_free(heap);
}

static void spare_record(Heap *heap, HeapBlock *block)
{
    *block = (HeapBlock){.next_spare = heap->spare};
    heap->spare = block;
}

static HeapBlock *take_record(Heap *heap)
{
    if (!heap->spare) {
        HeapBlock *slab = g_new(HeapBlock, SLAB_BLOCKS);
        g_ptr_array_add(heap->slabs, slab);
        for (size_t i = SLAB_BLOCKS; i-- > 0;)
            spare_record(heap, &slab[i]);
    }
    HeapBlock *block = heap->spare;
    heap->spare = block->next_spare;
    return block;
}

static void make_live(Heap *heap, HeapBlock *block, uint64_t size)
{
    block->extent.size = size;
    block_map_insert(heap->map, &block->extent);
    places_give_way(heap->places, block->extent.start, size);
    ProfileHeap *peaks = &heap->profile->heap;
    heap->live_blocks++;
    heap->live_bytes += size;
    peaks->peak_blocks = MAX(peaks->peak_blocks, heap->live_blocks);
    peaks->peak_bytes = MAX(peaks->peak_bytes, heap->live_bytes);
}

/* Returns its size. */
static uint64_t withdraw(Heap *heap, HeapBlock *block)
{
    const uint64_t size = block->extent.size;
    block_map_remove(heap->map, &block->extent);
    extent_close(&block->extent);
    heap->live_blocks--;
    heap->live_bytes -= size;
    return size;
}

static void end_block(Heap *heap, HeapBlock *block, uint64_t size, uint64_t clock, bool freed)
{
    ProfileAllocation row = {
        .id = block->id,
        .address = block->extent.start,
        .size = size,
        .allocator = block->allocator,
        .thread = block->thread,
        .replaces = block->replaces,
        .born = block->born,
        .died = clock,
        .made_in_region = block->made_in_region,
        .freed = freed,
        .traffic = block->extent.traffic,
    };
    ledger_add(heap->ledger, &row, block->origin);
    spare_record(heap, block);
}

static HeapBlock *block_at(Heap *heap, uint64_t address)
{
    Extent *extent = block_map_first(heap->map, address, address + 1);
    return extent && extent->start == address ? (HeapBlock *)extent : NULL;
}

/* Returns the id of the block that realloc has ended, or 0. */
static uint64_t finish_resize(Heap *heap, uint32_t thread, const Allocation *allocation)
{
    for (uint32_t i = 0; allocation->resized && i < heap->resizing->len; i++) {
        const Resizing old = g_array_index(heap->resizing, Resizing, i);
        if (old.thread != thread || old.address != allocation->resized)
            continue;
        g_array_remove_index_fast(heap->resizing, i);
        const uint64_t id = old.block->id;
        if (allocation->address || allocation->size == 0)
            end_block(heap, old.block, old.size, old.since, true);
        else
            make_live(heap, old.block, old.size);
        return id;
    }
    return 0;
}

/* Whether the allocator that has just returned got `block` from another one, as new does. */
static bool is_inner(const Heap *heap, const HeapBlock *block, const Event *event)
{
    const Allocation *outer = &event->allocation;
    if (block->id != *ARRAY_SLOT(heap->latest, uint64_t, event->thread) || !outer->frame_count)
        return false;
    for (uint32_t i = 0; i < block->origin->frame_count; i++)
        if (block->origin->frames[i] == outer->frames[0])
            return i > 0 || strcmp(block->allocator, outer->allocator) != 0;
    return false;
}

static void allocate(Heap *heap, const Context *context, const Event *event)
{
    const Allocation *allocation = &event->allocation;
    HeapBlock made = {
        .extent.start = allocation->address,
        .replaces = finish_resize(heap, event->thread, allocation),
        .born = context->clock,
        .allocator = allocation->allocator,
        .thread = event->thread,
        .made_in_region = context->in_region,
    };
    const uint64_t end = allocation->address + MAX(allocation->size, 1);
    if (!allocation->address || end < allocation->address)
        return;
    /* Any other block in the way must have been freed by a function that is not hooked. */
    for (HeapBlock *old;
         (old = (HeapBlock *)block_map_first(heap->map, allocation->address, end));) {
        const uint64_t size = withdraw(heap, old);
        if (is_inner(heap, old, event)) {
            made.id = old->id;
            made.replaces = MAX(made.replaces, old->replaces);
            made.extent.traffic = old->extent.traffic;
            spare_record(heap, old);
        } else {
            end_block(heap, old, size, context->clock, true);
        }
    }
    if (!made.id)
        made.id = ++heap->made;
    made.origin = origins_find(heap->origins, allocation);
    *ARRAY_SLOT(heap->latest, uint64_t, event->thread) = made.id;
    HeapBlock *block = take_record(heap);
    *block = made;
    make_live(heap, block, allocation->size);
}

static void end_all(Heap *heap, uint64_t clock)
{
    for (uint32_t i = 0; i < heap->resizing->len; i++) {
        const Resizing *old = &g_array_index(heap->resizing, Resizing, i);
        end_block(heap, old->block, old->size, clock, false);
    }
    g_array_set_size(heap->resizing, 0);
    for (uint32_t s = 0; s < heap->slabs->len; s++) {
        HeapBlock *slab = heap->slabs->pdata[s];
        for (HeapBlock *block = slab; block < slab + SLAB_BLOCKS; block++)
            if (block->id)
                end_block(heap, block, withdraw(heap, block), clock, false);
    }
}

void heap_event(Heap *heap, const Context *context, const Event *event)
{
    const bool releases = event->kind == EVENT_FREE || event->kind == EVENT_RESIZE;
    HeapBlock *block = releases ? block_at(heap, event->address) : NULL;
    if (block && event->kind == EVENT_FREE) {
        end_block(heap, block, withdraw(heap, block), context->clock, true);
    } else if (block) {
        const Resizing old = {block, event->thread, event->address, withdraw(heap, block),
                              context->clock};
        g_array_append_val(heap->resizing, old);
    } else if (event->kind == EVENT_ALLOCATE) {
        allocate(heap, context, event);
    } else if (event->kind == EVENT_MODULE_UNLOAD) {
        origins_forget(heap->origins);
    } else if (event->kind == EVENT_EXEC) {
        end_all(heap, context->clock);
    }
}

void heap_write(Heap *heap, const Context *context)
{
    end_all(heap, context->clock);
    ledger_write(heap->ledger);
}
