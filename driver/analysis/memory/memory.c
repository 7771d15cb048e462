/* Charges each access to what it touched: a heap block, a stack, a variable, or other memory. */
#include "driver/analysis/memory/memory.h"

#include "driver/analysis/memory/inlined_allocator.h"
#include "driver/record/cost.h"
#include "driver/record/memory/heap.h"
#include "driver/record/memory/inline_cache.h"

typedef struct {
    ProfileBuilder *builder;
    bool has_heap;
    Space space;
    Heap *heap;
    InlinedAllocator *inlined_allocator;
    GArray *blocks; /* BlockTaps, by block id */
} Memory;

static void *start(Setting *setting)
{

    Memory *memory = g_new(Memory, 1);
    *memory = (Memory){.builder = setting->builder,
                       .has_heap = setting->options->parts[PART_HEAP],
                       .space.places = places_new(),
                       .inlined_allocator = inlined_allocator_new(),
                       .blocks = g_array_new(FALSE, TRUE, sizeof(BlockTaps))};
    memory->heap = heap_new(setting->options, setting->builder, &memory->space);
    setting->space = &memory->space;
    g_array_set_clear_func(memory->blocks, block_taps_clear);
    return memory;
}

static void prepare(void *state, const BasicBlock *block)
{
    *ARRAY_SLOT(((Memory *)state)->blocks, BlockTaps, block->id) = block_taps_make(block);
}

static void charge_irregular(Memory *memory, const Run *run)
{
    Access accesses[INSTRUCTION_MAX_ACCESSES];
    const uint32_t count =
        instruction_accesses(&run->block->sites[0]->instruction, run->values, true, accesses);
    for (uint32_t i = 0; i < count; i++)
        space_charge(&memory->space, &accesses[i]);
}

static G_GNUC_NO_INLINE void move_tap(Memory *memory, Tap *tap, uint64_t address, const Run *run)
{
    if (tap->size == 0) {
        charge_irregular(memory, run);
        return;
    }
    const BlockTaps *taps = &g_array_index(memory->blocks, BlockTaps, run->block->id);
    Extent *block = block_map_recent(memory->space.maps.innermost, address - tap->below, tap->size);
    Extent *extent = block ? block : &memory->space.nowhere;
    for (uint32_t i = tap->value; !block && i < taps->operand_count; i++) {
        const MemoryOperand *operand = taps->operands[i].operand;
        if (taps->operands[i].tap == tap)
            extent = space_charge(&memory->space, &(Access){run->values[i], 1, 0, operand->size,
                                                            operand->reads, operand->writes});
    }
    tap_open(tap, extent);
    tap->hits = block != NULL;
}

static void charge_allocator(Memory *memory, const Run *runs, size_t count)
{
    const BlockTaps *blocks = (const BlockTaps *)(void *)memory->blocks->data;
    Traffic sum = {0};
    for (const Run *run = runs; run < runs + count; run++) {
        const Traffic traffic = run->block->irregular
                                    ? cost_of_block(run->block, run->values).traffic
                                    : blocks[run->block->id].traffic;
        traffic_add(&sum, &traffic);
    }
    traffic_add(&memory->space.areas[AREA_ALLOCATOR].traffic, &sum);
}

static void charge_runs(void *state, const Context *context, const Run *runs, size_t count)
{
    Memory *memory = state;
    if (context->in_allocator) {
        charge_allocator(memory, runs, count);
        return;
    }
    if (memory->space.is_charged_singly)
        return;
    const BlockTaps *blocks = (const BlockTaps *)(void *)memory->blocks->data;
    for (const Run *run = runs; run < runs + count; run++) {
        const BlockTaps *block = &blocks[run->block->id];
        const uint64_t *values = run->values;
        Tap *tap = block->taps;
        do {
            if (G_LIKELY(values[tap->value] - tap->start < tap->span))
                tap->hits++;
            else
                move_tap(memory, tap, values[tap->value], run);
        } while (++tap != block->end);
    }
}

static void take_event(void *state, const Context *context, const Event *event)
{
    Memory *memory = state;
    places_event(memory->space.places, event);
    heap_event(memory->heap, context, event);
}

static void take_total(void *state, const BasicBlock *block, uint64_t runs, uint64_t taken)
{
    const Memory *memory = state;
    if (memory->has_heap)
        inlined_allocator_see(memory->inlined_allocator, block);
}

static void finish(void *state, const Context *context)
{
    Memory *memory = state;
    Profile *profile = builder_profile(memory->builder);

    heap_write(memory->heap, context);
    inlined_allocator_write(memory->inlined_allocator, profile);
    traffic_add(&memory->space.areas[AREA_HEAP].traffic, &profile->heap.totals.traffic);
    memory->space.areas[AREA_HEAP].misses = profile->heap.totals.misses;
    memory->space.areas[AREA_ALLOCATOR].misses = memory->space.allocators.misses;
    places_write(memory->space.places, memory->builder, memory->space.areas);
    for (Area area = 0; area < AREA_COUNT; area++) {
        memory->space.areas[area].name = area_names[area];
        if (memory->has_heap || (area != AREA_HEAP && area != AREA_ALLOCATOR))
            g_array_append_val(profile->addresses.areas, memory->space.areas[area]);
    }
}

static void free_memory(void *state)
{
    Memory *memory = state;
    heap_free(memory->heap);
    inlined_allocator_free(memory->inlined_allocator);
    places_free(memory->space.places);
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
