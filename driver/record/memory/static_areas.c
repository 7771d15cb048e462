#include "driver/record/memory/static_areas.h"

#include <string.h>

#include "driver/symbols/elf/data_symbols.h"
#include "driver/util/compare.h"

enum { PAGE = 4096, WINDOWS = 16 };

/* A variable, or the gap between two. */
typedef struct {
    Extent extent;
    const Module *module;
    const Variable *variable;
} Global;

/* A module or a stack. */
typedef struct {
    uint64_t start, end;
    const Module *module;
    GHashTable *globals; /* start → Global */
    uint32_t thread;
    Extent stack;
    bool holds_heap; /* an allocator has handed out some of it */
} Zone;

struct Places {
    GPtrArray *zones; /* the current ones, by address */
    GPtrArray *all_zones;
    /* Pages of other memory with nothing else in them; the last never has bounds. */
    Extent windows[WINDOWS + 1];
    uint32_t windows_opened;
    /* The part of a stack that a thread was seen to use. It comes before all zones, and moves; so
     * once there is one, no extent has bounds. */
    struct {
        uint64_t low, high;
        Extent extent;
    } seen;
};

static void free_zone(void *data)
{
    Zone *zone = data;
    g_hash_table_unref(zone->globals);
    g_free(zone);
}

Places *places_new(void)
{
    Places *places = g_new0(Places, 1);
    places->zones = g_ptr_array_new();
    places->all_zones = g_ptr_array_new_with_free_func(free_zone);
    return places;
}

void places_free(Places *places)
{
    g_ptr_array_unref(places->zones);
    g_ptr_array_unref(places->all_zones);
    g_free(places);
}

/* The index of the first zone that ends after `address`. */
static uint32_t zone_index(const Places *places, uint64_t address)
{
    return (uint32_t)PARTITION_POINT(i, places->zones->len,
                                     ((const Zone *)places->zones->pdata[i])->end <= address);
}

/* The first zone that overlaps start..end, or NULL. */
static Zone *first_zone(const Places *places, uint64_t start, uint64_t end)
{
    const uint32_t index = zone_index(places, start);
    Zone *zone = index < places->zones->len ? places->zones->pdata[index] : NULL;
    return zone && zone->start < end ? zone : NULL;
}

static void forget_global(void *start, void *global, void *unused)
{
    extent_close(&((Global *)global)->extent);
}

static void forget_zone(Zone *zone)
{
    extent_close(&zone->stack);
    g_hash_table_foreach(zone->globals, forget_global, NULL);
}

static void close_windows(Places *places, uint64_t start, uint64_t end)
{
    for (uint32_t i = 0; i < MIN(places->windows_opened, WINDOWS); i++)
        if (places->windows[i].start < end && start < places->windows[i].start + PAGE)
            extent_close(&places->windows[i]);
}

static void add_zone(Places *places, Zone zone)
{
    /* A stack that the program made out of a variable, or out of another stack, stays that. */
    if (first_zone(places, zone.start, zone.end))
        return;
    zone.globals = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Zone *kept = g_memdup2(&zone, sizeof zone);
    g_ptr_array_add(places->all_zones, kept);
    g_ptr_array_insert(places->zones, (int)zone_index(places, zone.start), kept);
    close_windows(places, zone.start, zone.end);
}

/* The kernel leaves the pages between a dynamic linker's segments free for other mappings. */
static void add_module(Places *places, const Module *module)
{
    size_t count = 0;
    const Segment *segments =
        module->is_system && module->binary ? binary_segments(module->binary, &count) : NULL;
    uint64_t start = module->start;
    for (size_t i = 1; i < count; i++) {
        const uint64_t last = module->bias + segments[i - 1].address + segments[i - 1].size - 1;
        const uint64_t end = (last / PAGE + 1) * PAGE;
        const uint64_t next = (module->bias + segments[i].address) / PAGE * PAGE;
        if (end < next) {
            add_zone(places, (Zone){start, end, module});
            start = next;
        }
    }
    add_zone(places, (Zone){start, module->end, module});
}

static bool ends_zone(const Event *event, const Zone *zone)
{
    if (event->kind == EVENT_MODULE_UNLOAD)
        return zone->module == event->module;
    return !zone->module && (event->kind == EVENT_EXEC || zone->thread == event->thread);
}

static void see_stack(Places *places, uint64_t low, uint64_t high)
{
    for (uint32_t i = 0; !places->seen.high && i < places->zones->len; i++)
        forget_zone(places->zones->pdata[i]);
    close_windows(places, 0, UINT64_MAX);
    places->seen.low = low;
    places->seen.high = high;
}

void places_event(Places *places, const Event *event)
{
    if (event->kind == EVENT_MODULE_LOAD) {
        add_module(places, event->module);
    } else if (event->kind == EVENT_THREAD_STACK && event->stack.is_seen) {
        see_stack(places, event->stack.low, event->stack.high);
    } else if (event->kind == EVENT_THREAD_STACK) {
        const uint64_t low = event->stack.low;
        add_zone(places, (Zone){low, event->stack.high, .thread = event->thread,
                                .stack = {low, event->stack.high - low}});
    } else if (event->kind == EVENT_MODULE_UNLOAD || event->kind == EVENT_EXEC ||
               event->kind == EVENT_THREAD_EXIT) {
        for (uint32_t i = places->zones->len; i-- > 0;)
            if (ends_zone(event, places->zones->pdata[i]))
                forget_zone(g_ptr_array_remove_index(places->zones, i));
    }
}

void places_give_way(Places *places, uint64_t start, uint64_t size)
{
    close_windows(places, start, start + size);
    Zone *zone = first_zone(places, start, start + size);
    if (zone && !zone->holds_heap) {
        zone->holds_heap = true;
        forget_zone(zone);
    }
}

static Place find_global(const Places *places, Zone *zone, uint64_t address)
{
    const Module *module = zone->module;
    uint64_t low = 0;
    uint64_t high = 0;
    const Variable *variable =
        binary_variable_at(module->binary, address - module->bias, &low, &high);
    low = module->bias + MAX(low, zone->start - module->bias);
    high = module->bias + MIN(high, zone->end - module->bias);
    Global *global = g_hash_table_lookup(zone->globals, GSIZE_TO_POINTER(low));
    if (!global) {
        global = g_new(Global, 1);
        *global = (Global){
            {low, zone->holds_heap || places->seen.high ? 0 : high - low}, module, variable};
        g_hash_table_insert(zone->globals, GSIZE_TO_POINTER(low), global);
    }
    return (Place){&global->extent, AREA_GLOBALS, high};
}

static Place find_other(Places *places, const HeapMaps *heap, uint64_t address)
{
    const uint64_t page = address / PAGE * PAGE;
    const Zone *next = first_zone(places, address, UINT64_MAX);
    Place place = {&places->windows[WINDOWS], AREA_OTHER, next ? next->start : UINT64_MAX};
    if (!places->seen.high && !first_zone(places, page, page + PAGE) &&
        !block_map_first(heap->innermost, page, page + PAGE) &&
        !(heap->arenas && block_map_first(heap->arenas, page, page + PAGE))) {
        place.extent = &places->windows[places->windows_opened++ % WINDOWS];
        extent_close(place.extent);
        place.extent->start = page;
        place.extent->size = PAGE;
        if (places->windows_opened == 2 * WINDOWS)
            places->windows_opened = WINDOWS;
    }
    return place;
}

Place places_find(Places *places, const HeapMaps *heap, uint64_t address)
{
    if (address >= places->seen.low && address < places->seen.high)
        return (Place){&places->seen.extent, AREA_STACK, places->seen.high};
    Zone *zone = first_zone(places, address, address + 1);
    Place place = !zone          ? find_other(places, heap, address)
                  : zone->module ? find_global(places, zone, address)
                                 : (Place){&zone->stack, AREA_STACK, zone->end};
    if (address < places->seen.low)
        place.end = MIN(place.end, places->seen.low);
    return place;
}

const Module *places_module(const Places *places, uint64_t address)
{
    static const Module none = {0};
    const Zone *zone = first_zone(places, address, address + 1);
    return zone && zone->module ? zone->module : &none;
}

const Variable *places_variable(const Extent *extent, const Module **module)
{
    *module = ((const Global *)extent)->module;
    return ((const Global *)extent)->variable;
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

/* Equal for the same variable loaded twice, and for all the gaps of a module. */
static int compare_globals(const void *a, const void *b)
{
    const Global *left = *(Global *const *)a;
    const Global *right = *(Global *const *)b;
    const int order = strcmp(builder_module_path(left->module), builder_module_path(right->module));
    const uint64_t left_address = left->variable ? left->variable->address : UINT64_MAX;
    const uint64_t right_address = right->variable ? right->variable->address : UINT64_MAX;
    return order ? order : COMPARE(left_address, right_address);
}

void places_write(Places *places, ProfileBuilder *builder, ProfileArea areas[AREA_COUNT])
{
    g_autoptr(GPtrArray) globals = g_ptr_array_new();
    for (uint32_t i = 0; i < places->all_zones->len; i++) {
        Zone *zone = places->all_zones->pdata[i];
        forget_zone(zone);
        add_extent(&areas[AREA_STACK], &zone->stack);
        g_hash_table_foreach(zone->globals, list_global, globals);
    }
    add_extent(&areas[AREA_STACK], &places->seen.extent);
    close_windows(places, 0, UINT64_MAX);
    for (size_t i = 0; i < G_N_ELEMENTS(places->windows); i++)
        add_extent(&areas[AREA_OTHER], &places->windows[i]);

    Profile *profile = builder_profile(builder);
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
