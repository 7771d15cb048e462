#include "reports/tables/memory/areas.h"

static void tables_memory(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "name", .title = "Area"}, TRAFFIC_COLUMNS, DATA_MISS_COLUMNS};
    const Profile *profile = labels->profile;
    TABLE_SET_COLUMNS(table, columns);
    for (uint32_t i = 0; i < profile->addresses.areas->len; i++) {
        const ProfileArea *area = &g_array_index(profile->addresses.areas, ProfileArea, i);
        if (traffic_accesses(&area->traffic))
            TABLE_ADD(table, cell_text(area->name),
                      TRAFFIC_CELLS(&area->traffic, traffic_accesses(&profile->totals.traffic)),
                      DATA_MISS_CELLS(&area->misses));
    }
    table_sort(table, "accesses");
    if (!profile->has[PART_HEAP] && table->rows->len)
        table_warn(table, "With --no-heap, accesses to the heap are among 'other'.");
}

static void tables_globals(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "name"},
        {.key = "size", .title = "Size"},
        TRAFFIC_COLUMNS,
        DATA_MISS_COLUMNS,
        {.key = "module"},
        {.title = "Module", .elision = ELIDE_END},
        {.title = "Variable", .elision = ELIDE_NAME},
    };
    const Profile *profile = labels->profile;
    TABLE_SET_COLUMNS(table, columns);
    for (uint32_t i = 0; i < profile->addresses.globals->len; i++) {
        const ProfileGlobal *global = &g_array_index(profile->addresses.globals, ProfileGlobal, i);
        TABLE_ADD(table, cell_text(global->name), cell_if(global->size, cell_count(global->size)),
                  TRAFFIC_CELLS(&global->traffic, traffic_accesses(&profile->totals.traffic)),
                  DATA_MISS_CELLS(&global->misses),
                  cell_text(labels_module_path(labels, global->module)),
                  cell_text(labels_module(labels, global->module)), cell_text(global->name));
    }
    table_sort(table, "accesses");
}

const TableKind area_tables[] = {
    {"memory", "Memory traffic", tables_memory, .needs = PART_ADDRESSES, .on_screen = tables_always,
     .never_cut = true, .chapter = "Memory"},
    {"globals", "Global variables", tables_globals, .needs = PART_ADDRESSES},
    {0},
};
