#include "reports/tables/cache.h"

#include "reports/document/top_rows.h"

static void add_cache(Table *table, const char *name, const CacheGeometry *geometry,
                      uint64_t accesses, uint64_t misses, Cell store_misses)
{
    TABLE_ADD(table, cell_text(name), cell_count(geometry->size), cell_count(geometry->ways),
              cell_count(geometry->line), cell_count(accesses), cell_count(misses),
              cell_share(misses, accesses), store_misses);
}

static void tables_cache(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "name", .title = "Cache"},
        {.key = "size", .title = "Size"},
        {.key = "ways", .title = "Ways"},
        {.key = "line_size", .title = "Line size"},
        {.key = "accesses", .title = "Accesses"},
        {.key = "misses", .title = "Misses"},
        {.key = "miss_percent", .title = "Miss rate"},
        {.key = "store_misses", .title = "Store misses", .optional = true},
    };
    const Profile *profile = labels->profile;
    const Counters *misses = &profile->counters;
    TABLE_SET_COLUMNS(table, columns);
    add_cache(table, "I1", &profile->cache.i1, profile->totals.instructions, misses->cache.i1,
              cell_empty());
    add_cache(table, "D1", &profile->cache.d1, traffic_accesses(&profile->totals.traffic),
              misses->cache.d1, cell_count(misses->cache.d1_stores));
    add_cache(table, "LL", &profile->cache.ll, misses->cache.i1 + misses->cache.d1,
              misses->cache.ll, cell_count(misses->cache.ll_stores));
}

static void tables_misses(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "l1_misses"},
        {.key = "percent"},
        {.key = "d1_misses", .title = "D1 misses"},
        {.key = "ll_misses", .title = "LL misses"},
        {.key = "i1_misses", .title = "I1 misses", .optional = true, .dropped_last = true},
        {.key = "count", .title = "Executed", .optional = true},
        {.key = "instruction", .title = "Instruction", .elision = ELIDE_END},
        LOCATION_COLUMNS,
    };
    const Profile *profile = labels->profile;
    TABLE_SET_COLUMNS(table, columns);
    g_autoptr(TopRows) top = top_rows_new(table);
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const ProfileInstruction *row =
            &g_array_index(profile->instructions, ProfileInstruction, i);
        const uint64_t first_level = row->counters.cache.d1 + row->counters.cache.i1;
        const Cell share =
            cell_share(first_level, profile->counters.cache.d1 + profile->counters.cache.i1);
        if (first_level &&
            top_rows_admit(top, (RowRank){first_level, row->counters.cache.ll}, share))
            TABLE_ADD(table, cell_count(first_level), share, DATA_MISS_CELLS(&row->counters.cache),
                      cell_count(row->counters.cache.i1), cell_count(row->cost.instructions),
                      cell_text(row->text), LOCATION_CELLS(table, labels, row));
    }
    table_sort_by_two(table, "l1_misses", "ll_misses");
}

const TableKind cache_tables[] = {
    {"cache", "Simulated caches", tables_cache, .on_screen = tables_always, .never_cut = true,
     .needs = PART_CACHE},
    {"misses", "Cache misses by instruction", tables_misses, .needs = PART_CACHE},
    {0},
};
