/* The parts of a merge that concern memory: areas, globals and the heap. */
#include "reports/profile/merge/state.h"

#include <inttypes.h>

static void add_area(Merge *merge, const ProfileArea *part)
{
    /* A run without the heap counts these two as "other", so their own rows would be short. */
    const bool is_heaps =
        g_strcmp0(part->name, "heap") == 0 || g_strcmp0(part->name, "allocator") == 0;
    const char *name = is_heaps && merge->heap_left_out ? "other" : part->name;
    ProfileArea *sum = merge_row(merge, (MergeKey){merge->result->areas, name}).row;
    sum->name = profile_string(merge->result, name);
    merge_traffic(merge, &sum->traffic, &part->traffic);
    merge_data_misses(merge, &sum->misses, &part->misses);
}

static void add_globals(Merge *merge)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < merge->input->globals->len; i++) {
        const ProfileGlobal *part = &g_array_index(merge->input->globals, ProfileGlobal, i);
        const uint32_t module = merge_index(merge->modules, part->module);
        const MergeKey key = {merge->result->globals, part->name, .numbers = {module, part->size}};
        const MergeSlot slot = merge_namesake(merge, key, taken);
        ProfileGlobal *sum = slot.row;
        if (slot.is_new)
            *sum = (ProfileGlobal){profile_string(merge->result, part->name), module, part->size};
        merge_traffic(merge, &sum->traffic, &part->traffic);
        merge_data_misses(merge, &sum->misses, &part->misses);
    }
}

static void add_blocks(Merge *merge, BlockTotals *sum, const BlockTotals *part)
{
    merge_count(merge, &sum->blocks, part->blocks);
    merge_count(merge, &sum->bytes, part->bytes);
    merge_count(merge, &sum->untouched_blocks, part->untouched_blocks);
    merge_count(merge, &sum->untouched_bytes, part->untouched_bytes);
    merge_data_misses(merge, &sum->misses, &part->misses);
    merge_traffic(merge, &sum->traffic, &part->traffic);
}

static void add_size_class(Merge *merge, const ProfileSizeClass *part)
{
    const MergeKey key = {merge->result->size_classes, .numbers = {part->min_size, part->max_size}};
    ProfileSizeClass *sum = merge_row(merge, key).row;
    sum->min_size = part->min_size;
    sum->max_size = part->max_size;
    add_blocks(merge, &sum->totals, &part->totals);
}

ProfileFrame merge_frame(Merge *merge, ProfileFrame frame)
{
    frame.function = profile_string(merge->result, frame.function);
    frame.module = merge_index(merge->modules, frame.module);
    frame.file = merge_index(merge->files, frame.file);
    return frame;
}

/* A line is one site, however often the compiler has copied it. */
static uint32_t add_site(Merge *merge, const ProfileSite *part)
{
    const ProfileFrame frame = merge_frame(merge, part->frame);
    const MergeKey key = {
        merge->result->sites, part->frame.function,
        .numbers = {frame.module, frame.file, frame.line ? frame.line : frame.offset}};
    const MergeSlot slot = merge_row(merge, key);
    ProfileSite *sum = slot.row;
    if (slot.is_new)
        sum->frame = frame;
    add_blocks(merge, &sum->totals, &part->totals);
    merge_count(merge, &sum->reallocations, part->reallocations);
    return slot.index;
}

/* `copies` has the result's row + 1 for each of the input's stacks that has been carried over. */
static uint32_t carry_stack(Merge *merge, uint32_t *copies, uint32_t index)
{
    if (index == PROFILE_NONE)
        return PROFILE_NONE;
    if (!copies[index]) {
        const GArray *frames = g_array_index(merge->input->stacks, ProfileStack, index).frames;
        const ProfileStack stack = {g_array_new(false, false, sizeof(ProfileFrame))};
        for (uint32_t i = 0; i < frames->len; i++) {
            const ProfileFrame frame = merge_frame(merge, g_array_index(frames, ProfileFrame, i));
            g_array_append_val(stack.frames, frame);
        }
        copies[index] = g_array_append_val(merge->result->stacks, stack)->len;
    }
    return copies[index] - 1;
}

static int largest_first(gconstpointer left, gconstpointer right)
{
    return MERGE_COMPARE(*(const uint64_t *)right, *(const uint64_t *)left);
}

/* Cuts `accesses` back to the `capacity` largest, and returns the least of those. */
static uint64_t cut(GArray *accesses, uint32_t capacity)
{
    g_array_sort(accesses, largest_first);
    g_array_set_size(accesses, capacity);
    return capacity ? g_array_index(accesses, uint64_t, capacity - 1) : UINT64_MAX;
}

void merge_choose_allocations(Merge *merge, const Profile *const *profiles, size_t count,
                              uint32_t max_allocations)
{
    g_autoptr(GArray) best = g_array_new(false, false, sizeof(uint64_t));
    for (size_t p = 0; p < count; p++) {
        const GArray *rows = profiles[p]->allocations;
        for (uint32_t i = 0; i < rows->len; i++) {
            const uint64_t accesses =
                traffic_accesses(&g_array_index(rows, ProfileAllocation, i).traffic);
            if (accesses > merge->cutoff)
                g_array_append_val(best, accesses);
        }
        if (best->len / 2 > max_allocations)
            merge->cutoff = cut(best, max_allocations);
    }
    if (best->len > max_allocations)
        merge->cutoff = cut(best, max_allocations);
    merge->ties_left = max_allocations;
    for (uint32_t i = 0; i < best->len; i++)
        merge->ties_left -= g_array_index(best, uint64_t, i) > merge->cutoff;
}

static bool take_place(Merge *merge, const ProfileAllocation *block)
{
    const uint64_t accesses = traffic_accesses(&block->traffic);
    if (accesses != merge->cutoff || merge->ties_left == 0)
        return accesses > merge->cutoff;
    merge->ties_left--;
    return true;
}

static void add_allocations(Merge *merge, uint32_t *stacks)
{
    const Profile *input = merge->input;
    uint64_t last_id = merge->id_base;
    for (uint32_t i = 0; i < input->allocations->len; i++) {
        /* Rows that are dropped take up numbers too, so that the limit renumbers nothing. */
        ProfileAllocation block = g_array_index(input->allocations, ProfileAllocation, i);
        block.thread = merge_thread(merge, block.thread);
        merge_count(merge, &block.id, merge->id_base);
        if (block.replaces)
            merge_count(merge, &block.replaces, merge->id_base);
        last_id = MAX(last_id, block.id);
        if (!take_place(merge, &block))
            continue;
        merge_count(merge, &block.born, merge->clock_base);
        merge_count(merge, &block.died, merge->clock_base);
        block.allocator = profile_string(merge->result, block.allocator);
        block.site = merge_index(merge->sites, block.site);
        if (!merge->result->has_cache)
            block.misses = (DataMisses){0};
        block.stack = carry_stack(merge, stacks, block.stack);
        g_array_append_val(merge->result->allocations, block);
    }
    merge->id_base = last_id;
}

/* The origin's site and return addresses, in the result's terms. */
static char *describe_origin(const Merge *merge, const ProfileOrigin *origin)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u", merge_index(merge->sites, origin->site));
    const GArray *frames =
        origin->stack == PROFILE_NONE
            ? NULL
            : g_array_index(merge->input->stacks, ProfileStack, origin->stack).frames;
    for (uint32_t i = 0; frames && i < frames->len; i++) {
        const ProfileFrame *frame = &g_array_index(frames, ProfileFrame, i);
        g_string_append_printf(text, " %u+%" PRIx64, merge_index(merge->modules, frame->module),
                               frame->offset);
    }
    return g_string_free(text, false);
}

/* `namesakes` counts the input's origins so far, by their description. */
static ProfileOrigin *find_origin(Merge *merge, const ProfileOrigin *part, GHashTable *namesakes,
                                  uint32_t *stacks)
{
    g_autofree char *description = describe_origin(merge, part);
    char *name = g_string_chunk_insert_const(merge->result->strings, description);
    const uint32_t earlier = GPOINTER_TO_UINT(g_hash_table_lookup(namesakes, name));
    g_hash_table_insert(namesakes, name, GUINT_TO_POINTER(earlier + 1));
    const MergeSlot slot =
        merge_row(merge, (MergeKey){merge->result->origins, name, .numbers = {earlier}});
    ProfileOrigin *sum = slot.row;
    if (slot.is_new)
        *sum = (ProfileOrigin){merge_index(merge->sites, part->site),
                               carry_stack(merge, stacks, part->stack),
                               profile_string(merge->result, part->allocator)};
    else if (g_strcmp0(sum->allocator, part->allocator) != 0)
        sum->allocator = NULL;
    return sum;
}

/* The heap's peak must not include the input's yet. */
static void add_origins(Merge *merge, uint32_t *stacks)
{
    const Profile *input = merge->input;
    Profile *result = merge->result;
    const bool has_the_peak = input->heap.peak_bytes >= result->heap.peak_bytes;
    if (has_the_peak) {
        result->heap.peak_time = merge->clock_base;
        merge_count(merge, &result->heap.peak_time, input->heap.peak_time);
        for (uint32_t i = 0; i < result->origins->len; i++)
            g_array_index(result->origins, ProfileOrigin, i).at_heap_peak = (HeapAmount){0};
    }
    g_autoptr(GHashTable) namesakes = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < input->origins->len; i++) {
        const ProfileOrigin *part = &g_array_index(input->origins, ProfileOrigin, i);
        ProfileOrigin *sum = find_origin(merge, part, namesakes, stacks);
        add_blocks(merge, &sum->totals, &part->totals);
        sum->lifetimes = lifetimes_sum(sum->lifetimes, part->lifetimes);
        merge_count(merge, &sum->unfreed.blocks, part->unfreed.blocks);
        merge_count(merge, &sum->unfreed.bytes, part->unfreed.bytes);
        if (part->peak.bytes >= sum->peak.bytes)
            sum->peak = part->peak;
        if (has_the_peak)
            sum->at_heap_peak = part->at_heap_peak;
    }
}

static void add_heap(Merge *merge)
{
    const Profile *input = merge->input;
    ProfileHeap *heap = &merge->result->heap;
    add_blocks(merge, &heap->totals, &input->heap.totals);
    for (uint32_t i = 0; i < input->size_classes->len; i++)
        add_size_class(merge, &g_array_index(input->size_classes, ProfileSizeClass, i));

    merge->sites = g_renew(uint32_t, merge->sites, input->sites->len);
    for (uint32_t i = 0; i < input->sites->len; i++)
        merge->sites[i] = add_site(merge, &g_array_index(input->sites, ProfileSite, i));

    uint32_t *stacks = g_new0(uint32_t, input->stacks->len);
    add_allocations(merge, stacks);
    if (merge->result->has_origins)
        add_origins(merge, stacks);
    g_free(stacks);
    heap->peak_bytes = MAX(heap->peak_bytes, input->heap.peak_bytes);
    heap->peak_blocks = MAX(heap->peak_blocks, input->heap.peak_blocks);
}

void merge_add_memory(Merge *merge)
{
    if (merge->result->has_addresses) {
        for (uint32_t i = 0; i < merge->input->areas->len; i++)
            add_area(merge, &g_array_index(merge->input->areas, ProfileArea, i));
        add_globals(merge);
    }
    if (merge->result->has_heap)
        add_heap(merge);
}

static int other_last(gconstpointer left, gconstpointer right)
{
    const ProfileArea *a = left, *b = right;
    return (g_strcmp0(a->name, "other") == 0) - (g_strcmp0(b->name, "other") == 0);
}

static int compare_size_classes(gconstpointer left, gconstpointer right)
{
    const ProfileSizeClass *a = left, *b = right;
    return a->min_size != b->min_size ? MERGE_COMPARE(a->min_size, b->min_size)
                                      : MERGE_COMPARE(a->max_size, b->max_size);
}

void merge_sort_memory(Merge *merge)
{
    g_array_sort(merge->result->areas, other_last);
    g_array_sort(merge->result->size_classes, compare_size_classes);
}
