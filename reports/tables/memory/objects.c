#include "reports/tables/memory/objects.h"

void tables_objects(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "accesses", .title = "Accesses"},
        {.key = "percent"},
        {.key = "loads"},
        {.key = "stores"},
        DATA_MISS_COLUMNS,
        {.key = "touched_bytes", .title = "Bytes touched"},
        {.key = "touched_lines", .title = "Cache lines"},
        {.key = "area", .title = "Area", .optional = true},
        {.key = "object", .title = "Object", .elision = ELIDE_END},
        {.key = "type", .title = "Type", .elision = ELIDE_NAME, .optional = true},
        {.key = "name"},
        {.key = "blocks"},
        {.key = "size"},
        {.key = "function"},
        LINE_COLUMNS,
    };
    const Profile *profile = labels->profile;
    TABLE_SET_COLUMNS(table, columns);
    for (uint32_t i = 0; i < profile->objects.rows->len; i++) {
        const ProfileObject *object = &g_array_index(profile->objects.rows, ProfileObject, i);
        const uint64_t accesses = traffic_accesses(&object->traffic);
        TABLE_ADD(table, cell_count(accesses),
                  cell_share(accesses, traffic_accesses(&profile->totals.traffic)),
                  cell_count(object->traffic.loads), cell_count(object->traffic.stores),
                  DATA_MISS_CELLS(&object->misses), cell_count(object->touched_bytes),
                  cell_count(object->touched_lines), cell_text(object->area),
                  cell_text(table_keep(table, labels_object(labels, object))),
                  cell_text(object->type), cell_text(object->name),
                  cell_if(object->blocks, cell_count(object->blocks)),
                  cell_if(object->size, cell_count(object->size)),
                  cell_text(object->frame.function), LINE_CELLS(labels, &object->frame));
    }
    table_sort_by_two(table, "d1_misses", "accesses");
    table->shares_overlap = true;
    if (table->rows->len)
        table_remark(table, "Each byte and cache line counts once, however often it was touched.");
}

const TableKind object_tables[] = {
    {"objects", "Data objects", tables_objects, .on_screen = tables_always, .needs = PART_OBJECTS,
     .chapter = "Data"},
    {0},
};
