/* Charges each access to what it touched: a heap block, a stack, a variable, or other memory. */
#include "driver/analysis/memory/memory.h"

#include "driver/analysis/memory/charging.h"
#include "driver/analysis/memory/inlined_allocator.h"
#include "driver/record/memory/heap_tracker.h"

typedef struct {
    ProfileBuilder *builder;
    bool has_heap, has_fields;
    AddressMap address_map;
    Heap *heap;
    InlinedAllocator *inlined_allocator;
    Charging *charging;
} Memory;

static void *start(AnalysisSetup *setup)
{
    Memory *memory = g_new(Memory, 1);
    *memory = (Memory){.builder = setup->builder,
                       .has_heap = setup->options->parts[PART_HEAP],
                       .has_fields = setup->options->parts[PART_FIELDS],
                       .address_map.lock = setup->lock,
                       .address_map.non_heap = non_heap_map_new(setup->lock),
                       .address_map.allocators.area = AREA_ALLOCATOR,
                       .address_map.shadow = g_new0(ShadowTable, 1),
                       .inlined_allocator = inlined_allocator_new(),
                       .charging = charging_new(&memory->address_map)};
    memory->heap = heap_new(setup->options, setup->builder, &memory->address_map);
    setup->address_map = &memory->address_map;
    return memory;
}

static void prepare(void *state, const BasicBlock *block)
{
    charging_prepare(((Memory *)state)->charging, block);
}

static void charge_runs(void *state, const EventContext *context, const Run *runs, size_t count)
{
    const Memory *memory = state;
    if (context->in_allocator)
        charging_take_allocator_runs(memory->charging, runs, count, 1);
    else if (!memory->address_map.is_charged_singly)
        charging_take_runs(memory->charging, runs, count);
}

static void charge_repeats(void *state, const EventContext *context, const Repeats *repeats)
{
    const Memory *memory = state;
    if (context->in_allocator)
        charging_take_allocator_runs(memory->charging, repeats->first, 1, repeats->count);
    else if (!memory->address_map.is_charged_singly)
        charging_take_repeats(memory->charging, repeats);
}

static void take_event(void *state, const EventContext *context, const Event *event)
{
    Memory *memory = state;
    if (event->kind != EVENT_THREAD_STORAGE || memory->has_fields)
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
    charging_free(memory->charging);
    g_free(memory);
}

const Analysis memory_analysis = {
    .part = PART_ADDRESSES,
    .start = start,
    .prepare = prepare,
    .runs = charge_runs,
    .repeats = charge_repeats,
    .event = take_event,
    .total = take_total,
    .finish = finish,
    .free = free_memory,
    .can_run_apart = true,
};
