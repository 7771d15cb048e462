/* Charges each access to what it touched: a heap block, a stack, a variable, or other memory. */
#include "driver/analysis/memory/memory.h"

#include "driver/analysis/memory/inlined_allocator.h"
#include "driver/record/cost.h"
#include "driver/record/memory/heap_tracker.h"
#include "driver/record/memory/inline_cache.h"

typedef struct {
    ProfileBuilder *builder;
    bool has_heap;
    AddressMap address_map;
    Heap *heap;
    InlinedAllocator *inlined_allocator;
    GArray *blocks; /* The InlineCache of each basic block, by its id. */
} Memory;

static void *start(AnalysisSetup *setup)
{
    Memory *memory = g_new(Memory, 1);
    *memory = (Memory){.builder = setup->builder,
                       .has_heap = setup->options->parts[PART_HEAP],
                       .address_map.non_heap = non_heap_map_new(),
                       .inlined_allocator = inlined_allocator_new(),
                       .blocks = g_array_new(FALSE, TRUE, sizeof(InlineCache))};
    memory->heap = heap_new(setup->options, setup->builder, &memory->address_map);
    setup->address_map = &memory->address_map;
    g_array_set_clear_func(memory->blocks, inline_cache_clear);
    return memory;
}

static void prepare(void *state, const BasicBlock *block)
{
    *ARRAY_SLOT(((Memory *)state)->blocks, InlineCache, block->id) = inline_cache_make(block);
}

static void charge_irregular(Memory *memory, const Run *run)
{
    Access accesses[INSTRUCTION_MAX_ACCESSES];
    const uint32_t count =
        instruction_accesses(&run->block->sites[0]->instruction, run->values, true, accesses);
    for (uint32_t i = 0; i < count; i++)
        address_map_charge(&memory->address_map, &accesses[i]);
}

static G_GNUC_NO_INLINE void refill_entry(Memory *memory, InlineCacheEntry *entry, uint64_t address,
                                          const Run *run)
{
    if (entry->size == 0) {
        charge_irregular(memory, run);
        return;
    }
    const InlineCache *cache = &g_array_index(memory->blocks, InlineCache, run->block->id);
    Extent *heap_block =
        heap_map_recent(memory->address_map.maps.innermost, address - entry->below, entry->size);
    Extent *extent = heap_block ? heap_block : &memory->address_map.nowhere;
    for (uint32_t i = entry->value; !heap_block && i < cache->operand_count; i++) {
        const MemoryOperand *operand = cache->operands[i].operand;
        if (cache->operands[i].entry == entry)
            extent = address_map_charge(
                &memory->address_map,
                &(Access){run->values[i], 1, 0, operand->size, operand->reads, operand->writes});
    }
    inline_cache_fill(entry, extent);
    entry->hits = heap_block != NULL;
}

static void charge_allocator(Memory *memory, const Run *runs, size_t count)
{
    const InlineCache *blocks = (const InlineCache *)(void *)memory->blocks->data;
    Traffic sum = {0};
    for (const Run *run = runs; run < runs + count; run++) {
        const Traffic traffic = run->block->irregular
                                    ? cost_of_block(run->block, run->values).traffic
                                    : blocks[run->block->id].traffic;
        traffic_add(&sum, &traffic);
    }
    traffic_add(&memory->address_map.areas[AREA_ALLOCATOR].traffic, &sum);
}

static void charge_runs(void *state, const EventContext *context, const Run *runs, size_t count)
{
    Memory *memory = state;
    if (context->in_allocator) {
        charge_allocator(memory, runs, count);
        return;
    }
    if (memory->address_map.is_charged_singly)
        return;
    const InlineCache *blocks = (const InlineCache *)(void *)memory->blocks->data;
    for (const Run *run = runs; run < runs + count; run++) {
        const InlineCache *block = &blocks[run->block->id];
        const uint64_t *values = run->values;
        InlineCacheEntry *entry = block->entries;
        do {
            if (G_LIKELY(values[entry->value] - entry->start < entry->span))
                entry->hits++;
            else
                refill_entry(memory, entry, values[entry->value], run);
        } while (++entry != block->end);
    }
}

static void take_event(void *state, const EventContext *context, const Event *event)
{
    Memory *memory = state;
    non_heap_map_event(memory->address_map.non_heap, event);
    heap_event(memory->heap, context, event);
}

static void take_total(void *state, const BasicBlock *block, uint64_t runs, uint64_t taken)
{
    const Memory *memory = state;
    if (memory->has_heap)
        inlined_allocator_see(memory->inlined_allocator, block);
}

static void finish(void *state, const EventContext *context)
{
    Memory *memory = state;
    Profile *profile = builder_profile(memory->builder);

    heap_write(memory->heap, context);
    inlined_allocator_write(memory->inlined_allocator, profile);
    traffic_add(&memory->address_map.areas[AREA_HEAP].traffic, &profile->heap.totals.traffic);
    memory->address_map.areas[AREA_HEAP].misses = profile->heap.totals.misses;
    memory->address_map.areas[AREA_ALLOCATOR].misses = memory->address_map.allocators.misses;
    non_heap_map_write(memory->address_map.non_heap, memory->builder, memory->address_map.areas);
    for (Area area = 0; area < AREA_COUNT; area++) {
        memory->address_map.areas[area].name = area_names[area];
        if (memory->has_heap || (area != AREA_HEAP && area != AREA_ALLOCATOR))
            g_array_append_val(profile->addresses.areas, memory->address_map.areas[area]);
    }
}

static void free_memory(void *state)
{
    Memory *memory = state;
    heap_free(memory->heap);
    inlined_allocator_free(memory->inlined_allocator);
    non_heap_map_free(memory->address_map.non_heap);
    g_array_unref(memory->blocks);
    g_free(memory);
}

const Analysis memory_analysis = {
    .part = PART_ADDRESSES,
    .start = start,
    .prepare = prepare,
    .runs = charge_runs,
    .event = take_event,
    .total = take_total,
    .finish = finish,
    .free = free_memory,
};
