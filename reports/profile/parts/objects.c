#include "reports/profile/parts/objects.h"

#include "reports/profile/schema/keys.h"
#include "reports/profile/schema/merger.h"
#include "reports/profile/schema/order.h"

static const SchemaField data_counters_keys[] = {
    GROUP(DataCounters, tlb, &tlb_part.counters, .part = PART_TLB),
    GROUP(DataCounters, sharing, &sharing_part.counters, .part = PART_SHARING),
    GROUP(DataCounters, reuse, &reuse_part.counters, .part = PART_REUSE),
};
static const Schema data_counters_schema = SCHEMA(DataCounters, data_counters_keys);

static const SchemaField heat_keys[] = {
    MEMBER(COUNT, Heat, loads),
    MEMBER(COUNT, Heat, stores),
    GROUP(Heat, misses, &data_misses_schema, .part = PART_CACHE),
    GROUP(Heat, counters, &data_counters_schema),
};
const Schema heat_schema = SCHEMA(Heat, heat_keys);

static const SchemaField working_set_keys[] = {
    MEMBER(COUNT, ProfileWorkingSet, bytes),
    MEMBER(COUNT, ProfileWorkingSet, lines),
    MEMBER(COUNT, ProfileWorkingSet, line_size, SETTING),
};
static const Schema working_set_schema = SCHEMA(ProfileWorkingSet, working_set_keys);

static const SchemaField range_keys[] = {
    MEMBER(COUNT, ProfileRange, offset),
    MEMBER(COUNT, ProfileRange, size),
    GROUP(ProfileRange, heat, &heat_schema),
};
static const Schema range_schema = SCHEMA(ProfileRange, range_keys);

static int compare_ranges(gconstpointer left, gconstpointer right)
{
    const ProfileRange *a = left, *b = right;
    return ORDER(a->offset, b->offset);
}

/* The ranges of a sum take the widest of their widths. Those are powers of two, so each range lies
 * within one of the widest. */
static void merge_ranges(Merger *merger, void *sum, const void *input)
{
    ProfileObject *object = sum;
    const GArray *parts = ((const ProfileObject *)input)->ranges;
    if (!merger->has[PART_FIELDS] || !parts)
        return;
    g_autoptr(GArray) all =
        object->ranges ? object->ranges : g_array_new(false, true, sizeof(ProfileRange));
    g_array_append_vals(all, parts->data, parts->len);
    g_array_sort(all, compare_ranges);
    uint64_t width = 1;
    for (uint32_t i = 0; i < all->len; i++)
        width = MAX(width, g_array_index(all, ProfileRange, i).size);

    GArray *sums = object->ranges = g_array_new(false, true, sizeof(ProfileRange));
    for (uint32_t i = 0; i < all->len; i++) {
        const ProfileRange *part = &g_array_index(all, ProfileRange, i);
        const ProfileRange wider = {part->offset - part->offset % width, width};
        if (i == 0 || g_array_index(sums, ProfileRange, sums->len - 1).offset != wider.offset)
            g_array_append_val(sums, wider);
        merger_add(merger, &heat_schema, &g_array_index(sums, ProfileRange, sums->len - 1).heat,
                   &part->heat, false);
    }
}

static const SchemaField object_keys[] = {
    MEMBER(STRING, ProfileObject, area, REQUIRED, KEY),
    MEMBER(STRING, ProfileObject, name, KEY),
    MEMBER(OBJECT, ProfileObject, frame, .schema = &frame_schema, KEY),
    INDEX(ProfileObject, site, "sites"),
    MEMBER(COUNT, ProfileObject, blocks),
    MEMBER(COUNT, ProfileObject, size, .merge = MERGE_MAX),
    MEMBER(STRING, ProfileObject, type, KEY),
    MEMBER(STRING, ProfileObject, typed_by),
    GROUP(ProfileObject, traffic, &traffic_schema),
    GROUP(ProfileObject, misses, &data_misses_schema, .part = PART_CACHE),
    GROUP(ProfileObject, counters, &data_counters_schema),
    MEMBER(COUNT, ProfileObject, touched_bytes),
    MEMBER(COUNT, ProfileObject, touched_lines),
    MEMBER(ROWS, ProfileObject, ranges, .schema = &range_schema, .sparse = true,
           .part = PART_FIELDS, BY_HAND),
};
static const Schema object_schema =
    SCHEMA(ProfileObject, object_keys, .has_namesakes = true, .merge = merge_ranges);

static const SchemaField stride_keys[] = {
    INDEX(ProfileStride, instruction, "instructions", KEY),
    INDEX(ProfileStride, object, "objects", KEY),
    MEMBER(STRING, ProfileStride, kind, KEY),
    MEMBER(FLAG, ProfileStride, regular, KEY),
    MEMBER(SIGNED, ProfileStride, stride, KEY),
    MEMBER(COUNT, ProfileStride, count),
    GROUP(ProfileStride, misses, &data_misses_schema, .part = PART_CACHE),
};
static const Schema stride_schema = SCHEMA(ProfileStride, stride_keys);

static int compare_strides(gconstpointer left, gconstpointer right)
{
    const ProfileStride *a = left, *b = right;
    if (a->instruction != b->instruction)
        return ORDER(a->instruction, b->instruction);
    if (a->object != b->object)
        return ORDER(a->object, b->object);
    const int order = g_strcmp0(a->kind, b->kind);
    return order ? order : ORDER(b->regular, a->regular);
}

static const SchemaField data_keys[] = {
    MEMBER(OBJECT, ProfileObjects, working_set, .schema = &working_set_schema),
    FIELD(ROWS, "objects", ProfileObjects, rows, .schema = &object_schema),
    MEMBER(ROWS, ProfileObjects, strides, .schema = &stride_schema, .order = compare_strides),
};

const ProfilePart objects_part = {
    .name = "data objects",
    .option = "--cache, --fields, --tlb, --sharing or --reuse",
    .marker = "objects",
    .data = SCHEMA(ProfileObjects, data_keys),
    .settings = "line size",
    .depends_on = PART_HEAP,
};
