#include "driver/record/memory/non_heap_map.h"

#include <string.h>

#include "driver/symbols/elf/data_symbols.h"
#include "driver/util/compare.h"

enum { PAGE = 4096, OTHER_PAGES = 1 << 14 };

/* A variable, or the gap between two. */
typedef struct {
    Extent extent;
    const Module *module;
    const Variable *variable;
    bool is_thread_local;
} Global;

/* A module, a stack, or one thread's copy of a module's thread-local variables. */
typedef struct {
    uint64_t start, end;
    const Module *module;
    GHashTable *globals; /* This maps the start address of each Global to that Global. */
    uint32_t thread;     /* This is 0 for a module. */
    Extent stack;
    bool holds_heap;   /* An allocator has handed out part of the range. */
    bool was_searched; /* `holds_heap` also covers the heap blocks that are older than it. */
} MappedRange;

struct NonHeapMap {
    SymbolLock *lock;
    GPtrArray *mappings; /* The MappedRanges that exist now, sorted by address. */
    GPtrArray *all_mappings;
    /* No mapping lies in this range. It is the gap in which the last heap block was made. */
    uint64_t gap_start, gap_end;
    /* Each of these extents stands for one page that holds nothing but other memory, and is chosen
     * by the low bits of the page's number. The last one never has bounds, and serves pages that
     * hold something else too. */
    Extent other_pages[OTHER_PAGES + 1];
    uint64_t opened[OTHER_PAGES / 64]; /* A bit for each of them that has ever had bounds. */
    /* Where a stack's bounds are not known, this is the part of it that a thread was seen to use.
     * It takes precedence over all mappings, so an extent that overlaps it has no bounds. */
    struct {
        uint64_t low, high;
        uint32_t thread;
        Extent extent;
    } seen;
};

static void free_mapping(void *data)
{
    MappedRange *mapping = data;
    g_hash_table_unref(mapping->globals);
    g_free(mapping);
}

NonHeapMap *non_heap_map_new(SymbolLock *lock)
{
    NonHeapMap *non_heap = g_new0(NonHeapMap, 1);
    non_heap->lock = lock;
    non_heap->mappings = g_ptr_array_new();
    non_heap->all_mappings = g_ptr_array_new_with_free_func(free_mapping);
    return non_heap;
}

void non_heap_map_free(NonHeapMap *non_heap)
{
    g_ptr_array_unref(non_heap->mappings);
    g_ptr_array_unref(non_heap->all_mappings);
    g_free(non_heap);
}

/* Returns the index of the first mapping that ends after `address`. */
static uint32_t mapping_index(const NonHeapMap *non_heap, uint64_t address)
{
    return (uint32_t)PARTITION_POINT(i, non_heap->mappings->len,
                                     ((const MappedRange *)non_heap->mappings->pdata[i])->end <=
                                         address);
}

/* Returns the first mapping that overlaps the range from `start` up to `end`, or NULL. */
static MappedRange *first_mapping(const NonHeapMap *non_heap, uint64_t start, uint64_t end)
{
    const uint32_t index = mapping_index(non_heap, start);
    MappedRange *mapping =
        index < non_heap->mappings->len ? non_heap->mappings->pdata[index] : NULL;
    return mapping && mapping->start < end ? mapping : NULL;
}

static void forget_global(void *start, void *global, void *unused)
{
    extent_close(&((Global *)global)->extent);
}

static void forget_mapping(MappedRange *mapping)
{
    extent_close(&mapping->stack);
    g_hash_table_foreach(mapping->globals, forget_global, NULL);
}

static bool was_opened(const NonHeapMap *non_heap, uint64_t index)
{
    return non_heap->opened[index / 64] >> index % 64 & 1;
}

static void close_other_pages(NonHeapMap *non_heap, uint64_t start, uint64_t end)
{
    const uint64_t first = start / PAGE;
    const uint64_t last = first + MIN((MAX(end, start + 1) - 1) / PAGE - first, OTHER_PAGES - 1);
    for (uint64_t page = first; page <= last; page++) {
        const uint64_t index = page % OTHER_PAGES;
        Extent *extent = &non_heap->other_pages[index];
        if (!non_heap->opened[index / 64])
            page |= 63;
        else if (was_opened(non_heap, index) && extent->start < end && start < extent->start + PAGE)
            extent_close(extent);
    }
}

static void add_mapping(NonHeapMap *non_heap, MappedRange mapping)
{
    /* If the program made a stack inside a variable or another stack, the first owner keeps it. */
    if (first_mapping(non_heap, mapping.start, mapping.end))
        return;
    mapping.globals = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    MappedRange *kept = g_memdup2(&mapping, sizeof mapping);
    g_ptr_array_add(non_heap->all_mappings, kept);
    g_ptr_array_insert(non_heap->mappings, (int)mapping_index(non_heap, mapping.start), kept);
    close_other_pages(non_heap, mapping.start, mapping.end);
    non_heap->gap_end = 0;
}

/* The kernel leaves the pages between a dynamic linker's segments free for other mappings. */
static void add_module(NonHeapMap *non_heap, const Module *module)
{
    SYMBOL_LOCK_HOLD(non_heap->lock);
    size_t count = 0;
    const Segment *segments =
        module->is_system && module->binary ? binary_segments(module->binary, &count) : NULL;
    uint64_t start = module->start;
    for (size_t i = 1; i < count; i++) {
        const uint64_t last = module->bias + segments[i - 1].address + segments[i - 1].size - 1;
        const uint64_t end = (last / PAGE + 1) * PAGE;
        const uint64_t next = (module->bias + segments[i].address) / PAGE * PAGE;
        if (end < next) {
            add_mapping(non_heap, (MappedRange){start, end, module});
            start = next;
        }
    }
    add_mapping(non_heap, (MappedRange){start, module->end, module});
}

static bool ends_mapping(const Event *event, const MappedRange *mapping)
{
    if (event->kind == EVENT_MODULE_UNLOAD)
        return mapping->module == event->module;
    return mapping->thread && (event->kind == EVENT_EXEC || mapping->thread == event->thread);
}

static bool overlaps_seen(const NonHeapMap *non_heap, uint64_t start, uint64_t end)
{
    return start < non_heap->seen.high && non_heap->seen.low < end;
}

static void see_stack(NonHeapMap *non_heap, uint32_t thread, uint64_t low, uint64_t high)
{
    const uint64_t new_end = high == non_heap->seen.high ? MAX(low, non_heap->seen.low) : high;
    extent_close(&non_heap->seen.extent);
    close_other_pages(non_heap, low, new_end);
    non_heap->seen.low = low;
    non_heap->seen.high = high;
    non_heap->seen.thread = thread;
    for (uint32_t i = mapping_index(non_heap, low); i < non_heap->mappings->len; i++) {
        MappedRange *mapping = non_heap->mappings->pdata[i];
        if (mapping->start >= new_end)
            break;
        g_hash_table_foreach(mapping->globals, forget_global, NULL);
    }
}

void non_heap_map_event(NonHeapMap *non_heap, const Event *event)
{
    if (event->kind == EVENT_MODULE_LOAD) {
        add_module(non_heap, event->module);
    } else if (event->kind == EVENT_THREAD_STORAGE) {
        add_mapping(non_heap, (MappedRange){event->storage.start, event->storage.end,
                                            event->storage.module, .thread = event->thread});
    } else if (event->kind == EVENT_THREAD_STACK && event->stack.is_seen) {
        see_stack(non_heap, event->thread, event->stack.low, event->stack.high);
    } else if (event->kind == EVENT_THREAD_STACK) {
        const uint64_t low = event->stack.low;
        add_mapping(non_heap, (MappedRange){low, event->stack.high, .thread = event->thread,
                                            .stack = {low, event->stack.high - low}});
    } else if (event->kind == EVENT_MODULE_UNLOAD || event->kind == EVENT_EXEC ||
               event->kind == EVENT_THREAD_EXIT) {
        if (event->kind == EVENT_THREAD_EXIT && event->thread == non_heap->seen.thread)
            see_stack(non_heap, 0, 0, 0);
        for (uint32_t i = non_heap->mappings->len; i-- > 0;)
            if (ends_mapping(event, non_heap->mappings->pdata[i]))
                forget_mapping(g_ptr_array_remove_index(non_heap->mappings, i));
    }
}

void non_heap_map_exclude(NonHeapMap *non_heap, uint64_t start, uint64_t size)
{
    close_other_pages(non_heap, start, start + size);
    if (overlaps_seen(non_heap, start, start + size))
        extent_close(&non_heap->seen.extent);
    if (start >= non_heap->gap_start && start + size < non_heap->gap_end)
        return;
    MappedRange *const *mappings = (MappedRange *const *)non_heap->mappings->pdata;
    const uint32_t index = mapping_index(non_heap, start);
    non_heap->gap_start = index > 0 ? mappings[index - 1]->end : 0;
    non_heap->gap_end = index < non_heap->mappings->len ? mappings[index]->start : UINT64_MAX;
    MappedRange *mapping = first_mapping(non_heap, start, start + size);
    if (mapping && !mapping->holds_heap) {
        mapping->holds_heap = true;
        forget_mapping(mapping);
    }
}

static AddressOwner find_global(const NonHeapMap *non_heap, MappedRange *mapping, uint64_t address)
{
    SYMBOL_LOCK_HOLD(non_heap->lock);
    const Module *module = mapping->module;
    uint64_t low = 0;
    uint64_t high = 0;
    const bool is_thread_local = mapping->thread != 0;
    const uint64_t bias = is_thread_local ? mapping->start : module->bias;
    const Variable *variable =
        is_thread_local ? binary_thread_variable_at(module->binary, address - bias, &low, &high)
                        : binary_variable_at(module->binary, address - bias, &low, &high);
    low = bias + MAX(low, mapping->start - bias);
    high = bias + MIN(high, mapping->end - bias);
    Global *global = g_hash_table_lookup(mapping->globals, GSIZE_TO_POINTER(low));
    if (!global) {
        global = g_new(Global, 1);
        *global = (Global){{low}, module, variable, is_thread_local};
        g_hash_table_insert(mapping->globals, GSIZE_TO_POINTER(low), global);
    }
    if (!mapping->holds_heap && !overlaps_seen(non_heap, low, high))
        global->extent.size = high - low;
    return (AddressOwner){&global->extent, is_thread_local ? AREA_OTHER : AREA_GLOBALS, high};
}

static bool has_heap(const HeapMaps *heap, uint64_t start, uint64_t end)
{
    return heap_map_first(heap->innermost, start, end) ||
           (heap->arenas && heap_map_first(heap->arenas, start, end));
}

static AddressOwner find_seen(NonHeapMap *non_heap, const HeapMaps *heap)
{
    const uint64_t low = non_heap->seen.low, high = non_heap->seen.high;
    Extent *extent = &non_heap->seen.extent;
    if (extent->size == 0 && !has_heap(heap, low, high)) {
        extent->start = low;
        extent->size = high - low;
    }
    return (AddressOwner){extent, AREA_STACK, high};
}

static AddressOwner find_other(NonHeapMap *non_heap, const HeapMaps *heap, uint64_t address)
{
    const uint64_t page = address / PAGE * PAGE;
    const MappedRange *next = first_mapping(non_heap, address, UINT64_MAX);
    AddressOwner owner = {&non_heap->other_pages[OTHER_PAGES], AREA_OTHER,
                          next ? next->start : UINT64_MAX};
    if (!overlaps_seen(non_heap, page, page + PAGE) &&
        !first_mapping(non_heap, page, page + PAGE) && !has_heap(heap, page, page + PAGE)) {
        const uint64_t index = page / PAGE % OTHER_PAGES;
        non_heap->opened[index / 64] |= UINT64_C(1) << index % 64;
        owner.extent = &non_heap->other_pages[index];
        if (owner.extent->start != page)
            extent_close(owner.extent);
        owner.extent->start = page;
        owner.extent->size = PAGE;
    }
    return owner;
}

/* A thread may be given a stack that reaches over heap blocks which were made before it. */
static void search_for_heap(MappedRange *mapping, const HeapMaps *heap)
{
    mapping->was_searched = true;
    if (has_heap(heap, mapping->start, mapping->end)) {
        mapping->holds_heap = true;
        forget_mapping(mapping);
    }
}

AddressOwner non_heap_map_find(NonHeapMap *non_heap, const HeapMaps *heap, uint64_t address)
{
    if (address >= non_heap->seen.low && address < non_heap->seen.high)
        return find_seen(non_heap, heap);
    MappedRange *mapping = first_mapping(non_heap, address, address + 1);
    if (mapping && !mapping->was_searched)
        search_for_heap(mapping, heap);
    AddressOwner owner = !mapping ? find_other(non_heap, heap, address)
                         : mapping->module
                             ? find_global(non_heap, mapping, address)
                             : (AddressOwner){&mapping->stack, AREA_STACK, mapping->end};
    if (address < non_heap->seen.low)
        owner.end = MIN(owner.end, non_heap->seen.low);
    return owner;
}

const Module *non_heap_map_module(const NonHeapMap *non_heap, uint64_t address)
{
    static const Module none = {0};
    const MappedRange *mapping = first_mapping(non_heap, address, address + 1);
    return mapping && mapping->module ? mapping->module : &none;
}

const Variable *non_heap_map_variable(const Extent *extent, const Module **module)
{
    *module = ((const Global *)extent)->module;
    return ((const Global *)extent)->variable;
}

const Variable *non_heap_map_thread_variable(const NonHeapMap *non_heap, const Extent *extent,
                                             const Module **module)
{
    const bool is_page =
        (uintptr_t)extent - (uintptr_t)non_heap->other_pages < sizeof non_heap->other_pages;
    return is_page ? NULL : non_heap_map_variable(extent, module);
}

static void add_extent(ProfileArea *area, const Extent *extent)
{
    traffic_add(&area->traffic, &extent->traffic);
    data_misses_add(&area->misses, &extent->misses);
}

static void list_global(void *start, void *global, void *list)
{
    g_ptr_array_add(list, global);
}

/* Globals compare equal, and so share a row, if they are the same variable loaded twice, or are
 * gaps of the same module. */
static int compare_globals(const void *a, const void *b)
{
    const Global *left = *(Global *const *)a;
    const Global *right = *(Global *const *)b;
    const int order = strcmp(builder_module_path(left->module), builder_module_path(right->module));
    const uint64_t left_address = left->variable ? left->variable->address : UINT64_MAX;
    const uint64_t right_address = right->variable ? right->variable->address : UINT64_MAX;
    return order ? order : COMPARE(left_address, right_address);
}

void non_heap_map_write(NonHeapMap *non_heap, ProfileBuilder *builder,
                        ProfileArea areas[AREA_COUNT])
{
    g_autoptr(GPtrArray) globals = g_ptr_array_new();
    for (uint32_t i = 0; i < non_heap->all_mappings->len; i++) {
        MappedRange *mapping = non_heap->all_mappings->pdata[i];
        forget_mapping(mapping);
        add_extent(&areas[AREA_STACK], &mapping->stack);
        g_hash_table_foreach(mapping->globals, list_global, globals);
    }
    extent_close(&non_heap->seen.extent);
    add_extent(&areas[AREA_STACK], &non_heap->seen.extent);
    close_other_pages(non_heap, 0, UINT64_MAX);
    for (size_t i = 0; i < G_N_ELEMENTS(non_heap->other_pages); i++)
        if (i == OTHER_PAGES || was_opened(non_heap, i))
            add_extent(&areas[AREA_OTHER], &non_heap->other_pages[i]);

    Profile *profile = builder_profile(builder);
    for (uint32_t i = globals->len; i-- > 0;)
        if (((const Global *)globals->pdata[i])->is_thread_local)
            add_extent(&areas[AREA_OTHER], g_ptr_array_remove_index_fast(globals, i));
    g_ptr_array_sort(globals, compare_globals);
    for (uint32_t i = 0; i < globals->len; i++) {
        const Global *global = globals->pdata[i];
        const Variable *variable = global->variable;
        if (i == 0 || compare_globals(&globals->pdata[i - 1], &globals->pdata[i]) != 0) {
            const char *name =
                variable ? binary_variable_name(global->module->binary, variable) : "(unnamed)";
            const ProfileGlobal row = {profile_string(profile, name),
                                       builder_module(builder, global->module),
                                       variable ? variable->size : 0};
            g_array_append_val(profile->addresses.globals, row);
        }
        ProfileGlobal *row = &g_array_index(profile->addresses.globals, ProfileGlobal,
                                            profile->addresses.globals->len - 1);
        traffic_add(&row->traffic, &global->extent.traffic);
        data_misses_add(&row->misses, &global->extent.misses);
        add_extent(&areas[AREA_GLOBALS], &global->extent);
    }
}
