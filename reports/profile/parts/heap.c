#include "reports/profile/parts/heap.h"

#include "reports/profile/schema/keys.h"
#include "reports/profile/schema/merger.h"
#include "reports/profile/schema/order.h"

#include <inttypes.h>

static const SchemaField heap_totals_keys[] = {
    MEMBER(COUNT, HeapBlockTotals, blocks),
    MEMBER(COUNT, HeapBlockTotals, bytes),
    MEMBER(COUNT, HeapBlockTotals, untouched_blocks),
    MEMBER(COUNT, HeapBlockTotals, untouched_bytes),
    GROUP(HeapBlockTotals, traffic, &traffic_schema),
    GROUP(HeapBlockTotals, misses, &data_misses_schema, .part = PART_CACHE),
};
static const Schema heap_totals_schema = SCHEMA(HeapBlockTotals, heap_totals_keys);

static const SchemaField amount_keys[] = {
    MEMBER(COUNT, HeapAmount, blocks),
    MEMBER(COUNT, HeapAmount, bytes),
};
static const Schema amount_schema = SCHEMA(HeapAmount, amount_keys);

static const SchemaField stack_keys[] = {
    MEMBER(ROWS, ProfileStack, frames, .schema = &frame_schema, FIRST),
};
static const Schema stack_schema = SCHEMA(ProfileStack, stack_keys);

static const SchemaField site_keys[] = {
    MEMBER(OBJECT, ProfileSite, frame, .schema = &frame_schema, KEY),
    GROUP(ProfileSite, totals, &heap_totals_schema),
    MEMBER(COUNT, ProfileSite, reallocations),
};
static const Schema site_schema = SCHEMA(ProfileSite, site_keys);

static const SchemaField origin_keys[] = {
    INDEX(ProfileOrigin, site, "sites", KEY),
    INDEX(ProfileOrigin, stack, "stacks", BY_HAND),
    MEMBER(STRING, ProfileOrigin, allocator),
    GROUP(ProfileOrigin, totals, &heap_totals_schema),
    MEMBER(COUNT, ProfileOrigin, lifetimes, BY_HAND),
    MEMBER(OBJECT, ProfileOrigin, unfreed, .schema = &amount_schema),
    MEMBER(OBJECT, ProfileOrigin, peak, .schema = &amount_schema, BY_HAND),
    MEMBER(OBJECT, ProfileOrigin, at_heap_peak, .schema = &amount_schema, BY_HAND),
};
static const Schema origin_schema = SCHEMA(ProfileOrigin, origin_keys, .has_namesakes = true);

static const SchemaField size_class_keys[] = {
    MEMBER(COUNT, ProfileSizeClass, min_size, KEY),
    MEMBER(COUNT, ProfileSizeClass, max_size, KEY),
    GROUP(ProfileSizeClass, totals, &heap_totals_schema),
};
static const Schema size_class_schema = SCHEMA(ProfileSizeClass, size_class_keys);

static const SchemaField allocation_keys[] = {
    MEMBER(COUNT, ProfileAllocation, id),
    MEMBER(ADDRESS, ProfileAllocation, address),
    MEMBER(COUNT, ProfileAllocation, size, REQUIRED),
    GROUP(ProfileAllocation, traffic, &traffic_schema, REQUIRED),
    GROUP(ProfileAllocation, misses, &data_misses_schema, .part = PART_CACHE),
    MEMBER(STRING, ProfileAllocation, allocator),
    INDEX(ProfileAllocation, site, "sites"),
    INDEX(ProfileAllocation, stack, "stacks", BY_HAND),
    MEMBER(NUMBER, ProfileAllocation, thread),
    MEMBER(COUNT, ProfileAllocation, replaces),
    MEMBER(COUNT, ProfileAllocation, born),
    MEMBER(COUNT, ProfileAllocation, died),
    MEMBER(FLAG, ProfileAllocation, made_in_region),
    MEMBER(FLAG, ProfileAllocation, freed),
};
static const Schema allocation_schema = SCHEMA(ProfileAllocation, allocation_keys);

static const SchemaField summary_keys[] = {
    GROUP(ProfileHeap, totals, &heap_totals_schema),
    MEMBER(COUNT, ProfileHeap, peak_bytes, .merge = MERGE_MAX),
    MEMBER(COUNT, ProfileHeap, peak_blocks, .merge = MERGE_MAX),
    MEMBER(COUNT, ProfileHeap, peak_time, .part = PART_ORIGINS, BY_HAND),
};
static const Schema summary_schema = SCHEMA(ProfileHeap, summary_keys);

static int smallest_first(gconstpointer left, gconstpointer right)
{
    const ProfileSizeClass *a = left, *b = right;
    return ORDER_BY_TWO(a->min_size, b->min_size, a->max_size, b->max_size);
}

static const SchemaField data_keys[] = {
    SUBOBJECT("heap", &summary_schema),
    MEMBER(ROWS, ProfileHeap, size_classes, .schema = &size_class_schema, .order = smallest_first),
    MEMBER(ROWS, ProfileHeap, sites, .schema = &site_schema),
    MEMBER(ROWS, ProfileHeap, allocations, .schema = &allocation_schema, BY_HAND),
    MEMBER(ROWS, ProfileHeap, origins, .schema = &origin_schema, .part = PART_ORIGINS, BY_HAND),
    MEMBER(ROWS, ProfileHeap, stacks, .schema = &stack_schema, BY_HAND),
};

/* Cuts `accesses` back to the `capacity` largest, and returns the least of those. */
static uint64_t cut(GArray *accesses, uint32_t capacity)
{
    g_array_sort(accesses, order_descending);
    g_array_set_size(accesses, capacity);
    return capacity ? g_array_index(accesses, uint64_t, capacity - 1) : UINT64_MAX;
}

void profile_heap_limit_merge(Merger *merger, const ProfileHeap *const *heaps, size_t count,
                              uint32_t limit)
{
    g_autoptr(GArray) best = g_array_new(false, false, sizeof(uint64_t));
    for (size_t p = 0; p < count; p++) {
        const GArray *rows = heaps[p]->allocations;
        for (uint32_t i = 0; i < rows->len; i++) {
            const uint64_t accesses =
                traffic_accesses(&g_array_index(rows, ProfileAllocation, i).traffic);
            if (accesses > merger->cutoff)
                g_array_append_val(best, accesses);
        }
        if (best->len / 2 > limit)
            merger->cutoff = cut(best, limit);
    }
    if (best->len > limit)
        merger->cutoff = cut(best, limit);
    merger->ties_left = limit;
    for (uint32_t i = 0; i < best->len; i++)
        merger->ties_left -= g_array_index(best, uint64_t, i) > merger->cutoff;
}

static bool admit(Merger *merger, const ProfileAllocation *allocation)
{
    const uint64_t accesses = traffic_accesses(&allocation->traffic);
    if (accesses != merger->cutoff || merger->ties_left == 0)
        return accesses > merger->cutoff;
    merger->ties_left--;
    return true;
}

/* The state of adding one heap to a sum. */
typedef struct {
    Merger *merger;
    ProfileHeap *sum;
    const ProfileHeap *input;
    /* For each stack of the input, this is its index in the sum plus 1, or 0 until it is copied. */
    uint32_t *stacks;
} HeapMerge;

/* A stack is copied only once a row that is kept refers to it. */
static uint32_t copy_stack(const HeapMerge *merge, uint32_t index)
{
    if (index == PROFILE_NONE)
        return PROFILE_NONE;
    if (!merge->stacks[index]) {
        const ProfileStack *stack = &g_array_index(merge->input->stacks, ProfileStack, index);
        merger_add_row(merge->merger, &stack_schema, merge->sum->stacks, stack, 0);
        merge->stacks[index] = merge->sum->stacks->len;
    }
    return merge->stacks[index] - 1;
}

static void add_allocations(const HeapMerge *merge)
{
    Merger *merger = merge->merger;
    uint64_t last_id = merger->id_base;
    for (uint32_t i = 0; i < merge->input->allocations->len; i++) {
        /* Dropped rows use up their ids too, so that the limit changes no other row's id. */
        ProfileAllocation allocation =
            g_array_index(merge->input->allocations, ProfileAllocation, i);
        allocation.thread = merger_thread(merger, allocation.thread);
        merger_count(merger, &allocation.id, merger->id_base);
        if (allocation.replaces)
            merger_count(merger, &allocation.replaces, merger->id_base);
        last_id = MAX(last_id, allocation.id);
        if (!admit(merger, &allocation))
            continue;
        merger_count(merger, &allocation.born, merger->clock_base);
        merger_count(merger, &allocation.died, merger->clock_base);
        ProfileAllocation *copy =
            merger_add_row(merger, &allocation_schema, merge->sum->allocations, &allocation, 0).row;
        copy->stack = copy_stack(merge, allocation.stack);
    }
    merger->id_base = last_id;
}

/* Returns a number that is equal for stacks with the same return addresses. */
static uint64_t identify_stack(const HeapMerge *merge, uint32_t stack)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const GArray *frames = stack == PROFILE_NONE
                               ? NULL
                               : g_array_index(merge->input->stacks, ProfileStack, stack).frames;
    for (uint32_t i = 0; frames && i < frames->len; i++) {
        const ProfileFrame *frame = &g_array_index(frames, ProfileFrame, i);
        g_string_append_printf(text, " %u+%" PRIx64,
                               merger_index(merge->merger, "modules", frame->module),
                               frame->offset);
    }
    return (uintptr_t)merger_string(merge->merger, text->str);
}

static void add_origins(const HeapMerge *merge)
{
    const ProfileHeap *input = merge->input;
    ProfileHeap *heap = merge->sum;
    const bool has_the_peak = input->peak_bytes == heap->peak_bytes;
    if (has_the_peak) {
        heap->peak_time = merge->merger->clock_base;
        merger_count(merge->merger, &heap->peak_time, input->peak_time);
        for (uint32_t i = 0; i < heap->origins->len; i++)
            g_array_index(heap->origins, ProfileOrigin, i).at_heap_peak = (HeapAmount){0};
    }
    for (uint32_t i = 0; i < input->origins->len; i++) {
        const ProfileOrigin *origin = &g_array_index(input->origins, ProfileOrigin, i);
        const MergedRow merged = merger_add_row(merge->merger, &origin_schema, heap->origins,
                                                origin, identify_stack(merge, origin->stack));
        ProfileOrigin *sum = merged.row;
        if (merged.is_new)
            sum->stack = copy_stack(merge, origin->stack);
        if (g_strcmp0(sum->allocator, origin->allocator) != 0)
            sum->allocator = NULL;
        sum->lifetimes = lifetimes_sum(sum->lifetimes, origin->lifetimes);
        if (origin->peak.bytes >= sum->peak.bytes)
            sum->peak = origin->peak;
        if (has_the_peak)
            sum->at_heap_peak = origin->at_heap_peak;
    }
}

static void merge_heap(Merger *merger, void *sum, const void *input)
{
    const ProfileHeap *heap = input;
    const HeapMerge merge = {merger, sum, heap, g_new0(uint32_t, heap->stacks->len)};
    add_allocations(&merge);
    if (merger->has[PART_ORIGINS])
        add_origins(&merge);
    g_free(merge.stacks);
}

const ProfilePart heap_part = {
    .name = "heap allocations",
    .option = "--no-heap",
    .is_default = true,
    .marker = "allocations",
    .data = SCHEMA(ProfileHeap, data_keys, .merge = merge_heap),
    .depends_on = PART_ADDRESSES,
};

const ProfilePart heap_origins_part = {
    .name = "heap totals by call stack",
    .option = "--no-heap",
    .is_default = true,
    .marker = "origins",
    .depends_on = PART_HEAP,
    .is_detail = true,
};
