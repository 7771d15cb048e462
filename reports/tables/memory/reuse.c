#include "reports/tables/memory/reuse.h"

#include "reports/tables/memory/data_counters.h"

static const CounterColumns shown = {PART_REUSE,
                                     {"4K to 32K", "32K to 1M", "Past 1M", "First touches"}};

static uint64_t misses_with(const Profile *profile, uint64_t lines)
{
    return profile->counters.reuse.first_touches + reuse_count_from(&profile->reuse, lines);
}

static void tables_miss_curve(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "size", .title = "Cache size"},
        {.key = "lines", .title = "Lines"},
        {.key = "misses", .title = "Misses"},
        {.key = "miss_percent", .title = "Miss rate"},
    };
    const Profile *profile = labels->profile;
    TABLE_SET_COLUMNS(table, columns);
    for (uint64_t lines = 1; lines > 0; lines *= 2) {
        const uint64_t misses = misses_with(profile, lines);
        TABLE_ADD(table, cell_count(lines * profile->reuse.line_size), cell_count(lines),
                  cell_count(misses),
                  cell_share(misses, traffic_accesses(&profile->totals.traffic)));
        if (misses == profile->counters.reuse.first_touches)
            break;
    }
    table_remark(table, "The cache is fully associative. The last row's misses are first touches, "
                        "which no cache saves.");
}

static void tables_reuse(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "distance", .title = "Distance from"},
        {.key = "longest", .title = "To"},
        {.key = "count", .title = "Accesses"},
        {.key = "percent", .title = "Share"},
        {.key = "size", .title = "Cache size to hit"},
        {.key = "misses", .title = "Misses at that size"},
    };
    const Profile *profile = labels->profile;
    const GArray *ranges = profile->reuse.ranges;
    const uint64_t whole = misses_with(profile, 0);
    TABLE_SET_COLUMNS(table, columns);
    for (uint32_t i = 0; i < ranges->len; i++) {
        const ProfileReuseRange *range = &g_array_index(ranges, ProfileReuseRange, i);
        TABLE_ADD(table, cell_count(range->distance), cell_count(range->longest),
                  cell_count(range->count), cell_share(range->count, whole),
                  cell_count((range->longest + 1) * profile->reuse.line_size),
                  cell_count(misses_with(profile, range->longest + 1)));
    }
    g_autofree char *first = display_count(profile->counters.reuse.first_touches);
    table_remark(table, "Distances are in cache lines. First touches have none, and number %s.",
                 first);
}

static void explain_sizes(Table *table)
{
    if (table->rows->len > 0)
        table_remark(table,
                     "An access under \"4K to 32K\" misses in a cache of 4K, and hits in one "
                     "of 32K.");
}

static void tables_reuse_lines(Table *table, const Labels *labels)
{
    tables_counters_by_line(table, labels, &shown);
    explain_sizes(table);
}

static void tables_reuse_objects(Table *table, const Labels *labels)
{
    tables_counters_by_object(table, labels, &shown);
    explain_sizes(table);
}

static void tables_reuse_fields(Table *table, const Labels *labels)
{
    tables_counters_by_field(table, labels, &shown);
    explain_sizes(table);
}

const TableKind reuse_tables[] = {
    {"miss_curve", "Misses against cache size", tables_miss_curve, .on_screen = tables_always,
     .never_cut = true, .needs = PART_REUSE},
    {"reuse", "Reuse distances", tables_reuse, .never_cut = true, .needs = PART_REUSE},
    {"reuse_lines", "Long reuse distances by source line", tables_reuse_lines, .needs = PART_REUSE},
    {"reuse_objects", "Long reuse distances by data object", tables_reuse_objects,
     .on_screen = tables_always, .needs = PART_REUSE},
    {"reuse_fields", "Long reuse distances by field", tables_reuse_fields, .needs = PART_REUSE},
    {0},
};
