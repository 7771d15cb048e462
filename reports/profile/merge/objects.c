/* The parts of a merge that concern data objects: their ranges, strides, layouts and fields. */
#include "reports/profile/merge/state.h"

#include <inttypes.h>

static void add_heat(Merge *merge, Heat *sum, const Heat *part)
{
    merge_count(merge, &sum->loads, part->loads);
    merge_count(merge, &sum->stores, part->stores);
    merge_data_misses(merge, &sum->misses, &part->misses);
}

static int compare_ranges(gconstpointer left, gconstpointer right)
{
    const ProfileRange *a = left, *b = right;
    return MERGE_COMPARE(a->offset, b->offset);
}

/* Widths are powers of two, so each range lies within one of the widest. */
static void add_ranges(Merge *merge, ProfileObject *object, const GArray *parts)
{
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
        add_heat(merge, &g_array_index(sums, ProfileRange, sums->len - 1).heat, &part->heat);
    }
}

static uint32_t add_object(Merge *merge, const ProfileObject *part, GHashTable *taken)
{
    Profile *result = merge->result;
    const ProfileFrame frame = merge_frame(merge, part->frame);
    /* The result holds each string once, so its address stands for it. */
    const char *area = profile_string(result, part->area);
    const MergeKey key = {result->objects,
                          part->name,
                          part->type,
                          {(uintptr_t)area, (uintptr_t)frame.function, frame.module, frame.file,
                           frame.line ? frame.line : frame.offset}};
    const MergeSlot slot = merge_namesake(merge, key, taken);
    ProfileObject *sum = slot.row;
    if (slot.is_new)
        *sum = (ProfileObject){
            .area = area,
            .name = profile_string(result, part->name),
            .frame = frame,
            .site = result->has_heap ? merge_index(merge->sites, part->site) : PROFILE_NONE,
            .type = profile_string(result, part->type),
            .typed_by = profile_string(result, part->typed_by),
        };
    sum->size = MAX(sum->size, part->size);
    merge_count(merge, &sum->blocks, part->blocks);
    merge_traffic(merge, &sum->traffic, &part->traffic);
    merge_data_misses(merge, &sum->misses, &part->misses);
    merge_count(merge, &sum->touched_bytes, part->touched_bytes);
    merge_count(merge, &sum->touched_lines, part->touched_lines);
    if (result->has_fields && part->ranges)
        add_ranges(merge, sum, part->ranges);
    return slot.index;
}

static void add_stride(Merge *merge, const ProfileStride *part, const uint32_t *objects)
{
    const uint32_t instruction = merge_index(merge->instructions, part->instruction);
    const uint32_t object = merge_index(objects, part->object);
    const int64_t stride = part->regular ? part->stride : 0;
    const MergeSlot slot = merge_row(
        merge, (MergeKey){merge->result->strides, part->kind,
                          .numbers = {instruction, object, part->regular, (uint64_t)stride}});
    ProfileStride *sum = slot.row;
    if (slot.is_new)
        *sum = (ProfileStride){instruction, object, profile_string(merge->result, part->kind),
                               part->regular, stride};
    merge_count(merge, &sum->count, part->count);
    merge_data_misses(merge, &sum->misses, &part->misses);
}

/* Copies the members, and returns a text that is equal for equal ones. */
static const char *copy_members(Profile *result, GArray *copies, const GArray *members)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t i = 0; i < members->len; i++) {
        ProfileMember member = g_array_index(members, ProfileMember, i);
        member.name = profile_string(result, member.name);
        member.type = profile_string(result, member.type);
        g_array_append_val(copies, member);
        g_string_append_printf(text, "%p %p %" PRIu64 " %" PRIu64 " %u %u %u %d %d;",
                               (const void *)member.name, (const void *)member.type, member.offset,
                               member.size, member.alignment, member.bit_offset, member.bit_size,
                               member.fixed, member.flexible);
    }
    return profile_string(result, text->str);
}

static uint32_t add_layout(Merge *merge, const ProfileLayout *part, GHashTable *taken)
{
    Profile *result = merge->result;
    g_autoptr(GArray) members = g_array_new(false, true, sizeof(ProfileMember));
    const MergeKey key = {result->layouts,
                          part->name,
                          copy_members(result, members, part->members),
                          {part->size, part->alignment, part->is_union}};
    const MergeSlot slot = merge_namesake(merge, key, taken);
    ProfileLayout *sum = slot.row;
    if (slot.is_new)
        *sum = (ProfileLayout){profile_string(result, part->name),
                               part->is_union,
                               part->size,
                               part->alignment,
                               merge_index(merge->files, part->file),
                               part->line,
                               .members = g_steal_pointer(&members)};
    merge_count(merge, &sum->instances, part->instances);
    return slot.index;
}

static void add_fields(Merge *merge, const uint32_t *objects)
{
    const Profile *input = merge->input;
    Profile *result = merge->result;
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    uint32_t *layouts = g_new(uint32_t, input->layouts->len);
    for (uint32_t i = 0; i < input->layouts->len; i++)
        layouts[i] = add_layout(merge, &g_array_index(input->layouts, ProfileLayout, i), taken);

    for (uint32_t i = 0; i < input->fields->len; i++) {
        const ProfileField *part = &g_array_index(input->fields, ProfileField, i);
        const uint32_t layout = merge_index(layouts, part->layout);
        const uint32_t object = merge_index(objects, part->object);
        const MergeKey key = {
            result->fields,
            part->type,
            part->field,
            {layout, part->member, object, part->offset, part->size, part->bit_offset}};
        const MergeSlot slot = merge_row(merge, key);
        ProfileField *sum = slot.row;
        if (slot.is_new)
            *sum = (ProfileField){profile_string(result, part->type),
                                  profile_string(result, part->field),
                                  profile_string(result, part->field_type),
                                  layout,
                                  part->member,
                                  object,
                                  part->offset,
                                  part->size,
                                  part->bit_offset,
                                  part->bit_size};
        add_heat(merge, &sum->heat, &part->heat);
    }
    g_free(layouts);
}

void merge_add_objects(Merge *merge)
{
    const Profile *input = merge->input;
    Profile *result = merge->result;
    if (!result->has_objects)
        return;
    merge_count(merge, &result->working_set.bytes, input->working_set.bytes);
    merge_count(merge, &result->working_set.lines, input->working_set.lines);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    uint32_t *objects = g_new(uint32_t, input->objects->len);
    for (uint32_t i = 0; i < input->objects->len; i++)
        objects[i] = add_object(merge, &g_array_index(input->objects, ProfileObject, i), taken);
    for (uint32_t i = 0; i < input->strides->len; i++)
        add_stride(merge, &g_array_index(input->strides, ProfileStride, i), objects);
    if (result->has_fields)
        add_fields(merge, objects);
    g_free(objects);
}

static int compare_strides(gconstpointer left, gconstpointer right)
{
    const ProfileStride *a = left, *b = right;
    if (a->instruction != b->instruction)
        return MERGE_COMPARE(a->instruction, b->instruction);
    if (a->object != b->object)
        return MERGE_COMPARE(a->object, b->object);
    const int order = g_strcmp0(a->kind, b->kind);
    return order ? order : MERGE_COMPARE(b->regular, a->regular);
}

static int compare_fields(gconstpointer left, gconstpointer right)
{
    const ProfileField *a = left, *b = right;
    if (a->layout != b->layout)
        return MERGE_COMPARE(a->layout, b->layout);
    return a->object != b->object ? MERGE_COMPARE(a->object, b->object)
                                  : MERGE_COMPARE(a->offset, b->offset);
}

void merge_sort_objects(Merge *merge)
{
    g_array_sort(merge->result->strides, compare_strides);
    g_array_sort(merge->result->fields, compare_fields);
}
