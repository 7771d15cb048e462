#include "reports/profile/parts/addresses.h"

#include "reports/profile/schema/keys.h"
#include "reports/profile/schema/merger.h"

static const SchemaField area_keys[] = {
    MEMBER(STRING, ProfileArea, name, KEY),
    GROUP(ProfileArea, traffic, &traffic_schema),
    GROUP(ProfileArea, misses, &data_misses_schema, .part = PART_CACHE),
};
static const Schema area_schema = SCHEMA(ProfileArea, area_keys);

static const SchemaField global_keys[] = {
    MEMBER(STRING, ProfileGlobal, name, KEY),
    INDEX(ProfileGlobal, module, "modules", KEY),
    MEMBER(COUNT, ProfileGlobal, size, KEY),
    GROUP(ProfileGlobal, traffic, &traffic_schema),
    GROUP(ProfileGlobal, misses, &data_misses_schema, .part = PART_CACHE),
};
static const Schema global_schema = SCHEMA(ProfileGlobal, global_keys, .has_namesakes = true);

static int other_last(gconstpointer left, gconstpointer right)
{
    const ProfileArea *a = left, *b = right;
    return (g_strcmp0(a->name, "other") == 0) - (g_strcmp0(b->name, "other") == 0);
}

static const SchemaField data_keys[] = {
    MEMBER(ROWS, ProfileAddresses, areas, .schema = &area_schema, .order = other_last, BY_HAND),
    MEMBER(ROWS, ProfileAddresses, globals, .schema = &global_schema),
};

/* A run without the heap counts "heap" and "allocator" as "other". In a sum with such a run their
 * own rows would be too low, so they become "other" as well. */
static void merge_areas(Merger *merger, void *sum, const void *input)
{
    const GArray *areas = ((const ProfileAddresses *)input)->areas;
    for (uint32_t i = 0; i < areas->len; i++) {
        ProfileArea area = g_array_index(areas, ProfileArea, i);
        if (merger->has_lost[PART_HEAP] &&
            (g_strcmp0(area.name, "heap") == 0 || g_strcmp0(area.name, "allocator") == 0))
            area.name = "other";
        merger_add_row(merger, &area_schema, ((ProfileAddresses *)sum)->areas, &area, 0);
    }
}

const ProfilePart addresses_part = {
    .name = "memory areas",
    .option = "--counts-only",
    .is_default = true,
    .marker = "areas",
    .data = SCHEMA(ProfileAddresses, data_keys, .merge = merge_areas),
};
