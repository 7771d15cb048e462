/* Charges each access to what it touched: a heap block, a stack, a variable, or other memory. */
#include "driver/analysis/memory/memory.h"

#include "driver/analysis/memory/inlined_allocator.h"
#include "driver/record/cost.h"
#include "driver/record/memory/heap_tracker.h"
#include "driver/record/memory/inline_cache.h"

typedef struct {
    ProfileBuilder *builder;
    bool has_heap;
    bool misses_often; /* The inline caches did so in the last batch of runs. */
    AddressMap address_map;
    Heap *heap;
    InlinedAllocator *inlined_allocator;
    GArray *blocks; /* The InlineCache of each basic block, by its id. */
} Memory;

enum { MISS_BATCH = 128, MISSES_BEFORE_REFILL = 8, RUNS_PER_RARE_MISS = 32 };

typedef struct {
    InlineCacheEntry *entry;
    const Run *run;
} CacheMiss;

static void *start(AnalysisSetup *setup)
{
    Memory *memory = g_new(Memory, 1);
    *memory = (Memory){.builder = setup->builder,
                       .has_heap = setup->options->parts[PART_HEAP],
                       .address_map.non_heap = non_heap_map_new(),
                       .address_map.shadow = g_new0(ShadowTable, 1),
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

/* Charges the entry's operands one by one, as they may have several owners. */
static G_GNUC_NO_INLINE void charge_operands(Memory *memory, InlineCacheEntry *entry,
                                             const Run *run)
{
    if (entry->size == 0) {
        charge_irregular(memory, run);
        return;
    }
    const InlineCache *cache = &g_array_index(memory->blocks, InlineCache, run->block->id);
    Extent *extent = &memory->address_map.nowhere;
    for (uint32_t i = entry->value; i < cache->operand_count; i++) {
        const MemoryOperand *operand = cache->operands[i].operand;
        if (cache->operands[i].entry == entry)
            extent = address_map_charge(
                &memory->address_map,
                &(Access){run->values[i], 1, 0, operand->size, operand->reads, operand->writes});
    }
    inline_cache_fill(entry, extent);
}

/* Refilling an entry costs more than charging an extent, and is wasted on operands that go from
 * one heap block to the next. So it waits until one extent has been missed several times in a row.
 */
static void charge_misses(Memory *memory, const CacheMiss *miss, const CacheMiss *end)
{
    const ShadowTable *shadow = memory->address_map.shadow;
    for (; miss < end; miss++) {
        InlineCacheEntry *entry = miss->entry;
        const uint64_t address = miss->run->values[entry->value] - entry->below;
        Extent *extent = entry->size ? shadow_table_find(shadow, address, entry->size) : NULL;
        if (G_UNLIKELY(!extent)) {
            charge_operands(memory, entry, miss->run);
            continue;
        }
        traffic_add(&extent->traffic, &entry->traffic);
        entry->last_missed_count = (entry->last_missed == extent) * (entry->last_missed_count + 1);
        entry->last_missed = extent;
        if (G_UNLIKELY(entry->last_missed_count == MISSES_BEFORE_REFILL))
            inline_cache_fill(entry, extent);
    }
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

/* Returns the number of misses. They are listed and charged afterwards, in any order, as no owner
 * changes during a batch of runs. Where they come often, a branch on each would be mispredicted. */
static inline __attribute__((always_inline)) size_t charge_batch(Memory *memory, const Run *runs,
                                                                 size_t count, bool avoids_branches)
{
    const InlineCache *blocks = (const InlineCache *)(void *)memory->blocks->data;
    CacheMiss misses[MISS_BATCH + BLOCK_MAX_VALUES];
    size_t total = 0;
    for (const Run *run = runs; run < runs + count;) {
        CacheMiss *next = misses;
        for (; run < runs + count && next < misses + MISS_BATCH; run++) {
            const InlineCache *block = &blocks[run->block->id];
            const uint64_t *values = run->values;
            InlineCacheEntry *entry = block->entries;
            const InlineCacheEntry *end = block->end;
            do {
                const bool hits = values[entry->value] - entry->start < entry->span;
                if (!avoids_branches && G_LIKELY(hits)) {
                    entry->hits++;
                    continue;
                }
                entry->hits += hits;
                *next = (CacheMiss){entry, run};
                next += !hits;
            } while (++entry != end);
        }
        charge_misses(memory, misses, next);
        total += (size_t)(next - misses);
    }
    return total;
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
    const size_t misses = memory->misses_often ? charge_batch(memory, runs, count, true)
                                               : charge_batch(memory, runs, count, false);
    memory->misses_often = misses > count / RUNS_PER_RARE_MISS;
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
    g_free(memory->address_map.shadow);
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
