#include "driver/record/memory/heap_tracker.h"

#include <string.h>

#include "driver/record/memory/heap_statistics.h"
#include "driver/util/compare.h"

enum { SLAB_BLOCKS = 1024, CACHE_LINE_SIZE = 64 };

typedef struct HeapBlock {
    HeapMapEntry entry;
    uint64_t id; /* This is 0 while the record is spare. */
    uint64_t replaces, born;
    GHashTable *owner; /* The entry of Heap.owners that the heap block is in, or NULL. */
    const char *allocator;
    union {
        Origin *origin;
        struct HeapBlock *next_spare;
    };
    uint32_t thread;
    bool made_in_region;
    bool is_pool;
    bool is_nested; /* It lies in an arena, whose bytes already count as live. */
    bool is_arena;
} HeapBlock;

/* What a new heap block takes over from realloc's argument, or from an inner allocator's report. */
typedef struct {
    uint64_t id, replaces;
    GHashTable *owner;
    Traffic traffic;
    DataMisses misses;
} History;

/* A heap block that realloc is working on. It is not live, but comes back if realloc fails. */
typedef struct {
    HeapBlock *heap_block;
    uint32_t thread;
    uint64_t address, size, since;
} Resizing;

struct Heap {
    Profile *profile;
    NonHeapMap *non_heap;
    HeapMaps *maps;
    ShadowTable *shadow;
    Origins *origins;
    HeapStatistics *statistics;
    GPtrArray *slabs;
    /* The lists of spare records, indexed by `is_arena`. A HeapMap's hints still point to records
     * that have left it, so a record must never be reused in the other map. */
    HeapBlock *spare[2];
    Extent blank; /* Copying this is quicker than the `rep stos` with which GCC clears one. */
    GArray *resizing;
    GArray *latest; /* The id of the last heap block that each thread allocated. */
    /* For allocators that have several heaps, this maps a heap's address to the set of its
     * HeapBlocks. */
    GHashTable *owners;
    uint64_t made, live_blocks, live_bytes;
    uint64_t clock; /* The clock of the event that is being handled. */
};

Heap *heap_new(const RecorderOptions *options, ProfileBuilder *builder, AddressMap *address_map)
{
    address_map->maps = (HeapMaps){heap_map_new()};
    address_map->origins = origins_new(builder, address_map->lock, address_map->non_heap);
    Heap *heap = g_new(Heap, 1);
    *heap = (Heap){
        .profile = builder_profile(builder),
        .non_heap = address_map->non_heap,
        .maps = &address_map->maps,
        .shadow = address_map->shadow,
        .origins = address_map->origins,
        .slabs = g_ptr_array_new_with_free_func(g_free),
        .owners = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
        .resizing = g_array_new(FALSE, FALSE, sizeof(Resizing)),
        .latest = g_array_new(FALSE, TRUE, sizeof(uint64_t)),
    };
    heap->statistics = heap_statistics_new(options, builder, heap->origins);
    return heap;
}

void heap_free(Heap *heap)
{
    heap_map_free(heap->maps->innermost);
    g_clear_pointer(&heap->maps->arenas, heap_map_free);
    heap_statistics_free(heap->statistics);
    origins_free(heap->origins);
    g_ptr_array_unref(heap->slabs);
    g_array_unref(heap->resizing);
    g_array_unref(heap->latest);
    g_hash_table_unref(heap->owners);
    g_free(heap);
}

static void release_record(Heap *heap, HeapBlock *heap_block)
{
    HeapBlock **spare = &heap->spare[heap_block->is_arena];
    heap_block->id = 0;
    heap_block->next_spare = *spare;
    *spare = heap_block;
}

static G_GNUC_NO_INLINE void add_slab(Heap *heap, bool is_arena)
{
    HeapBlock *slab = g_new0(HeapBlock, SLAB_BLOCKS);
    g_ptr_array_add(heap->slabs, slab);
    for (size_t i = SLAB_BLOCKS; i-- > 0;) {
        slab[i].is_arena = is_arena;
        release_record(heap, &slab[i]);
    }
}

/* The record still holds what its last heap block left in it. */
static HeapBlock *take_record(Heap *heap, bool is_arena)
{
    if (!heap->spare[is_arena])
        add_slab(heap, is_arena);
    HeapBlock *heap_block = heap->spare[is_arena];
    heap->spare[is_arena] = heap_block->next_spare;
    for (size_t at = 0; heap_block->next_spare && at < sizeof *heap_block; at += CACHE_LINE_SIZE)
        __builtin_prefetch((const char *)heap_block->next_spare + at);
    return heap_block;
}

static HeapMap *map_of(const Heap *heap, const HeapBlock *heap_block)
{
    return heap_block->is_arena ? heap->maps->arenas : heap->maps->innermost;
}

static HeapBlock *first_in(HeapMap *map, uint64_t start, uint64_t end)
{
    return map ? (HeapBlock *)heap_map_first(map, start, end) : NULL;
}

static void make_live(Heap *heap, HeapBlock *heap_block, uint64_t size)
{
    heap_block->entry.extent.size = size;
    if (heap_block->owner)
        g_hash_table_add(heap_block->owner, heap_block);
    heap_block->entry.extent.area = AREA_HEAP;
    heap_map_insert(map_of(heap, heap_block), &heap_block->entry);
    if (heap_block->made_in_region && !heap_block->is_arena)
        shadow_table_enter_start(heap->shadow, &heap_block->entry.extent);
    non_heap_map_exclude(heap->non_heap, heap_block->entry.extent.start, size);
    ProfileHeap *peaks = &heap->profile->heap;
    heap->live_blocks++;
    heap->live_bytes += heap_block->is_nested ? 0 : size;
    peaks->peak_blocks = MAX(peaks->peak_blocks, heap->live_blocks);
    heap_statistics_enter(heap->statistics, heap_block->origin, size);
    if (heap->live_bytes >= peaks->peak_bytes) {
        peaks->peak_bytes = heap->live_bytes;
        heap_statistics_mark_peak(heap->statistics, heap->clock);
    }
}

/* Takes a heap block out of the map and out of the live totals, and returns its size. */
static uint64_t withdraw(Heap *heap, HeapBlock *heap_block)
{
    const uint64_t size = heap_block->entry.extent.size;
    origin_prefetch(heap_block->origin);
    heap_map_remove(map_of(heap, heap_block), &heap_block->entry);
    extent_close(&heap_block->entry.extent);
    if (heap_block->owner)
        g_hash_table_remove(heap_block->owner, heap_block);
    heap_statistics_leave(heap->statistics, heap_block->origin, size);
    heap->live_blocks--;
    heap->live_bytes -= heap_block->is_nested ? 0 : size;
    return size;
}

static void add_to_statistics(Heap *heap, const HeapBlock *heap_block, uint64_t size,
                              uint64_t clock, bool freed)
{
    ProfileAllocation row = {
        .id = heap_block->id,
        .address = heap_block->entry.extent.start,
        .size = size,
        .allocator = heap_block->allocator,
        .thread = heap_block->thread,
        .replaces = heap_block->replaces,
        .born = heap_block->born,
        .died = clock,
        .made_in_region = heap_block->made_in_region,
        .freed = freed,
        .traffic = heap_block->entry.extent.traffic,
        .misses = heap_block->entry.extent.misses,
    };
    heap_statistics_add(heap->statistics, &row, heap_block->origin);
}

/* A heap block that the region neither allocated nor accessed is left out of the statistics. */
static void end_block(Heap *heap, HeapBlock *heap_block, uint64_t size, uint64_t clock, bool freed)
{
    if (heap_block->made_in_region || traffic_accesses(&heap_block->entry.extent.traffic) > 0)
        add_to_statistics(heap, heap_block, size, clock, freed);
    release_record(heap, heap_block);
}

/* Withdraws a heap block that is being freed, and returns its size. If it is an arena, the pool's
 * heap blocks inside it end too. */
static uint64_t withdraw_freed(Heap *heap, HeapBlock *heap_block, uint64_t clock)
{
    const uint64_t start = heap_block->entry.extent.start;
    const uint64_t size = withdraw(heap, heap_block);
    for (HeapBlock *inner; heap_block->is_arena &&
                           (inner = first_in(heap->maps->innermost, start, start + MAX(size, 1)));)
        end_block(heap, inner, withdraw(heap, inner), clock, true);
    return size;
}

static void make_arena(Heap *heap, HeapBlock *heap_block)
{
    if (!heap->maps->arenas)
        heap->maps->arenas = heap_map_new();
    const uint64_t size = withdraw(heap, heap_block);
    HeapBlock *arena = take_record(heap, true);
    *arena = *heap_block;
    arena->is_arena = true;
    release_record(heap, heap_block);
    make_live(heap, arena, size);
}

/* Returns the heap block that the event frees or resizes, or NULL. An arena and the first heap
 * block in it may have the same address, so it matters whether the pool or the allocator is
 * freeing. */
static HeapBlock *released_block(const Heap *heap, const Event *event)
{
    HeapMap *arenas = event->is_pool ? NULL : heap->maps->arenas;
    Extent *arena = arenas ? heap_map_at(arenas, event->address) : NULL;
    HeapBlock *heap_block =
        (HeapBlock *)(arena ? arena : heap_map_at(heap->maps->innermost, event->address));
    return heap_block && (heap_block->is_pool || !event->is_pool) ? heap_block : NULL;
}

/* Returns the id of the heap block that realloc was given, or 0. */
static uint64_t finish_resize(Heap *heap, uint32_t thread, const Allocation *allocation)
{
    for (uint32_t i = 0; allocation->resized && i < heap->resizing->len; i++) {
        const Resizing old = g_array_index(heap->resizing, Resizing, i);
        if (old.thread != thread || old.address != allocation->resized)
            continue;
        g_array_remove_index_fast(heap->resizing, i);
        const uint64_t id = old.heap_block->id;
        if (allocation->address || allocation->size == 0)
            end_block(heap, old.heap_block, old.size, old.since, true);
        else
            make_live(heap, old.heap_block, old.size);
        return id;
    }
    return 0;
}

/* Returns whether the call stack of `origin` ends before it meets that of `allocation`. The
 * unwinder then stopped inside an allocator that has no unwinding tables, such as musl's. */
static bool ends_short_of(const Origin *origin, const Allocation *allocation)
{
    if (origin->frame_count == 0 || origin->frame_count == EVENT_MAX_FRAMES)
        return false;
    for (uint32_t i = 0; i < allocation->frame_count; i++)
        if (allocation->frames[i] == origin->frames[origin->frame_count - 1])
            return false;
    return true;
}

/* Returns whether the allocator that has just returned got `heap_block` from another allocator, as
 * operator new does from malloc. */
static bool is_inner(const Heap *heap, const HeapBlock *heap_block, const Event *event)
{
    const Allocation *outer = &event->allocation;
    if (heap_block->id != *ARRAY_SLOT(heap->latest, uint64_t, event->thread) || !outer->frame_count)
        return false;
    /* After a tail call, both allocators have the same caller and return at the same moment. */
    for (uint32_t i = 0; i < heap_block->origin->frame_count; i++)
        if (heap_block->origin->frames[i] == outer->frames[0])
            return i > 0 || strcmp(heap_block->allocator, outer->allocator) != 0 ||
                   (heap_block->made_in_region && heap_block->born == heap->clock);
    /* A heap block that the program has accessed is an older one, freed by a function without a
     * hook. */
    return ends_short_of(heap_block->origin, outer) &&
           !extent_is_accessed(&heap_block->entry.extent);
}

static GHashTable *owner_at(const Heap *heap, uint64_t address)
{
    void *key = GSIZE_TO_POINTER(address);
    if (!g_hash_table_contains(heap->owners, key))
        g_hash_table_insert(heap->owners, key, g_hash_table_new(NULL, NULL));
    return g_hash_table_lookup(heap->owners, key);
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(((const HeapBlock *)a)->id, ((const HeapBlock *)b)->id);
}

/* Handles the end of one of an allocator's heaps. Another heap may get the same address, so the set
 * is emptied even if its heap blocks live on. */
static void end_owner(Heap *heap, const Event *event)
{
    GHashTable *owner = owner_at(heap, event->address);
    g_autoptr(GList) blocks = g_list_sort(g_hash_table_get_keys(owner), compare_ids);
    for (const GList *item = blocks; item; item = item->next) {
        HeapBlock *heap_block = item->data;
        heap_block->owner = NULL;
        if (event->kind == EVENT_FREE_HEAP)
            end_block(heap, heap_block, withdraw_freed(heap, heap_block, heap->clock), heap->clock,
                      true);
    }
    g_hash_table_remove_all(owner);
}

/* Clears a new heap block's range. A live heap block in the way is a pool's arena, or is the same
 * allocation as an inner allocator reported it, or was freed by a function that is not hooked.
 * Returns false if the event adds no heap block. */
static bool make_room(Heap *heap, const Event *event, uint64_t end, History *history)
{
    const uint64_t start = event->allocation.address;
    for (HeapBlock *old; (old = first_in(heap->maps->innermost, start, end));) {
        if (event->is_pool && !old->is_pool) {
            make_arena(heap, old);
            continue;
        }
        if (old->is_pool && !event->is_pool && is_inner(heap, old, event))
            return false; /* This is an operator new that got its memory from the pool. */
        const uint64_t size = withdraw(heap, old);
        const bool is_last =
            old->entry.extent.start <= start && old->entry.extent.start + size >= end;
        if (is_inner(heap, old, event)) {
            *history = (History){old->id, MAX(history->replaces, old->replaces),
                                 history->owner ? history->owner : old->owner,
                                 old->entry.extent.traffic, old->entry.extent.misses};
            release_record(heap, old);
        } else {
            end_block(heap, old, size, heap->clock, true);
        }
        if (is_last)
            break;
    }
    for (HeapBlock *arena; !event->is_pool && (arena = first_in(heap->maps->arenas, start, end));)
        end_block(heap, arena, withdraw_freed(heap, arena, heap->clock), heap->clock, true);
    return true;
}

static void allocate(Heap *heap, const EventContext *context, const Event *event)
{
    const Allocation *allocation = &event->allocation;
    History history = {.replaces = finish_resize(heap, event->thread, allocation),
                       .owner = allocation->heap ? owner_at(heap, allocation->heap) : NULL};
    const uint64_t start = allocation->address;
    const uint64_t end = start + MAX(allocation->size, 1);
    if (!start || end < start || !make_room(heap, event, end, &history))
        return;
    HeapBlock *made = take_record(heap, false);
    made->entry.extent = heap->blank;
    made->entry.extent.start = start;
    made->entry.extent.traffic = history.traffic;
    made->entry.extent.misses = history.misses;
    made->id = history.id ? history.id : ++heap->made;
    made->replaces = history.replaces;
    made->born = context->clock;
    made->owner = history.owner;
    made->allocator = allocation->allocator;
    made->origin = origins_find(heap->origins, allocation);
    made->thread = event->thread;
    made->made_in_region = context->in_region;
    made->is_pool = event->is_pool;
    made->is_nested = event->is_pool && first_in(heap->maps->arenas, start, end);
    *ARRAY_SLOT(heap->latest, uint64_t, event->thread) = made->id;
    make_live(heap, made, allocation->size);
}

static void end_all(Heap *heap, uint64_t clock)
{
    for (uint32_t i = 0; i < heap->resizing->len; i++) {
        const Resizing *old = &g_array_index(heap->resizing, Resizing, i);
        end_block(heap, old->heap_block, old->size, clock, false);
    }
    g_array_set_size(heap->resizing, 0);
    for (uint32_t s = 0; s < heap->slabs->len; s++) {
        HeapBlock *slab = heap->slabs->pdata[s];
        for (HeapBlock *heap_block = slab; heap_block < slab + SLAB_BLOCKS; heap_block++)
            if (heap_block->id)
                end_block(heap, heap_block, withdraw(heap, heap_block), clock, false);
    }
}

Origin *heap_block_origin(const Extent *extent, const char **allocator)
{
    *allocator = ((const HeapBlock *)extent)->allocator;
    return ((const HeapBlock *)extent)->origin;
}

void heap_event(Heap *heap, const EventContext *context, const Event *event)
{
    heap->clock = context->clock;
    const bool releases = event->kind == EVENT_FREE || event->kind == EVENT_RESIZE;
    HeapBlock *heap_block = releases ? released_block(heap, event) : NULL;
    const uint64_t size = heap_block ? withdraw_freed(heap, heap_block, context->clock) : 0;
    if (heap_block && event->kind == EVENT_FREE) {
        end_block(heap, heap_block, size, context->clock, true);
    } else if (heap_block) {
        const Resizing old = {heap_block, event->thread, event->address, size, context->clock};
        g_array_append_val(heap->resizing, old);
    } else if (event->kind == EVENT_ALLOCATE) {
        allocate(heap, context, event);
    } else if (event->kind == EVENT_FREE_HEAP || event->kind == EVENT_FORGET_HEAP) {
        end_owner(heap, event);
    } else if (event->kind == EVENT_MODULE_UNLOAD) {
        origins_forget(heap->origins);
    } else if (event->kind == EVENT_EXEC) {
        end_all(heap, context->clock);
    }
}

void heap_write(Heap *heap, const EventContext *context)
{
    end_all(heap, context->clock);
    heap_statistics_write(heap->statistics);
}
