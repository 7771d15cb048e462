#include "reports/profile/parts/fields.h"

#include "reports/profile/schema/keys.h"
#include "reports/profile/schema/merger.h"
#include "reports/profile/schema/order.h"

#include <inttypes.h>

static const SchemaField member_keys[] = {
    MEMBER(STRING, ProfileMember, name),      MEMBER(STRING, ProfileMember, type),
    MEMBER(COUNT, ProfileMember, offset),     MEMBER(COUNT, ProfileMember, size),
    MEMBER(NUMBER, ProfileMember, alignment), MEMBER(NUMBER, ProfileMember, bit_offset),
    MEMBER(NUMBER, ProfileMember, bit_size),  MEMBER(FLAG, ProfileMember, fixed),
    MEMBER(FLAG, ProfileMember, flexible),    MEMBER(FLAG, ProfileMember, is_virtual),
};
static const Schema member_schema = SCHEMA(ProfileMember, member_keys);

/* Returns a number that is equal for layouts with the same members. */
static uint64_t identify_members(Merger *merger, const void *layout)
{
    const GArray *members = ((const ProfileLayout *)layout)->members;
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t i = 0; i < members->len; i++) {
        const ProfileMember *member = &g_array_index(members, ProfileMember, i);
        g_string_append_printf(text, "%p %p %" PRIu64 " %" PRIu64 " %u %u %u %d %d;",
                               (const void *)merger_string(merger, member->name),
                               (const void *)merger_string(merger, member->type), member->offset,
                               member->size, member->alignment, member->bit_offset,
                               member->bit_size, member->fixed, member->flexible);
    }
    return (uintptr_t)merger_string(merger, text->str);
}

static const SchemaField layout_keys[] = {
    MEMBER(STRING, ProfileLayout, name, REQUIRED, KEY),
    MEMBER(FLAG, ProfileLayout, is_union, KEY),
    MEMBER(COUNT, ProfileLayout, size, KEY),
    MEMBER(NUMBER, ProfileLayout, alignment, KEY),
    INDEX(ProfileLayout, file, "files"),
    MEMBER(NUMBER, ProfileLayout, line),
    MEMBER(COUNT, ProfileLayout, instances),
    MEMBER(ROWS, ProfileLayout, members, .schema = &member_schema, FIRST),
    GROUP(ProfileLayout, heat, &heat_schema),
    MEMBER(COUNT, ProfileLayout, header_size, .merge = MERGE_MAX),
    MEMBER(FLAG, ProfileLayout, is_library),
    MEMBER(FLAG, ProfileLayout, has_free_order),
    MEMBER(FLAG, ProfileLayout, is_shared, .merge = MERGE_ANY),
    MEMBER(FLAG, ProfileLayout, has_own_blocks, .merge = MERGE_ANY),
};
static const Schema layout_schema =
    SCHEMA(ProfileLayout, layout_keys, .has_namesakes = true, .identify = identify_members);

static const SchemaField field_keys[] = {
    MEMBER(STRING, ProfileField, type, REQUIRED, KEY),
    MEMBER(STRING, ProfileField, field, REQUIRED, KEY),
    GROUP(ProfileField, heat, &heat_schema),
    MEMBER(STRING, ProfileField, field_type),
    MEMBER(COUNT, ProfileField, offset, KEY),
    MEMBER(COUNT, ProfileField, size, KEY),
    MEMBER(NUMBER, ProfileField, bit_offset, KEY),
    MEMBER(NUMBER, ProfileField, bit_size),
    INDEX(ProfileField, layout, "layouts", KEY),
    MEMBER(NUMBER, ProfileField, member, KEY),
    INDEX(ProfileField, object, "objects", KEY),
    MEMBER(OBJECT, ProfileField, repeated, .schema = &heat_schema),
    MEMBER(FLAG, ProfileField, in_union),
    MEMBER(FLAG, ProfileField, is_payload),
    MEMBER(FLAG, ProfileField, in_variant, .merge = MERGE_ANY),
    MEMBER(FLAG, ProfileField, is_incomplete, .merge = MERGE_ANY),
};
static const Schema field_schema = SCHEMA(ProfileField, field_keys);

static const SchemaField placement_keys[] = {
    INDEX(ProfilePlacement, layout, "layouts", KEY),
    INDEX(ProfilePlacement, object, "objects", KEY),
    MEMBER(COUNT, ProfilePlacement, instances),
    MEMBER(COUNT, ProfilePlacement, d1_misses),
    MEMBER(COUNT, ProfilePlacement, visits),
    MEMBER(COUNT, ProfilePlacement, ordered_visits),
    MEMBER(COUNT, ProfilePlacement, page_offset, FIRST),
    MEMBER(COUNT, ProfilePlacement, lead, FIRST),
    MEMBER(COUNT, ProfilePlacement, extra, FIRST),
    MEMBER(FLAG, ProfilePlacement, is_separate),
};
static const Schema placement_schema = SCHEMA(ProfilePlacement, placement_keys);

static int compare_fields(gconstpointer left, gconstpointer right)
{
    const ProfileField *a = left, *b = right;
    if (a->layout != b->layout)
        return ORDER(a->layout, b->layout);
    return ORDER_BY_TWO(a->object, b->object, a->offset, b->offset);
}

static const SchemaField data_keys[] = {
    MEMBER(ROWS, ProfileFields, layouts, .schema = &layout_schema),
    FIELD(ROWS, "fields", ProfileFields, rows, .schema = &field_schema, .order = compare_fields),
    MEMBER(ROWS, ProfileFields, placements, .schema = &placement_schema),
};

const ProfilePart fields_part = {
    .name = "fields",
    .option = "--fields",
    .marker = "fields",
    .data = SCHEMA(ProfileFields, data_keys),
    .depends_on = PART_OBJECTS,
};
