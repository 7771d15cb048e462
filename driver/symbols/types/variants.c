#include "driver/symbols/types/variants.h"

#include <string.h>

#include "driver/symbols/dwarf/debug_info.h"

enum { LONGEST_LIST = 60 };

/* Adds a name to a list of alternatives, which ends in "..." once it is long. */
static const char *join(Binary *binary, const char *list, const char *name)
{
    if (g_str_has_suffix(list, "|...") || strcmp(list, name) == 0)
        return list;
    g_autofree char *text =
        g_strconcat(list, "|", strlen(list) > LONGEST_LIST ? "..." : name, NULL);
    return g_string_chunk_insert_const(binary_strings(binary), text);
}

static bool is_plain(const Type *type)
{
    return !type || type_innermost(type)->member_count == 0;
}

/* Returns the index of the member that stands for the field. */
static uint32_t add_field(Binary *binary, GArray *members, const MemberEntry *entry)
{
    const Member *field = &entry->member;
    for (guint i = 0; i < members->len; i++) {
        Member *known = &g_array_index(members, MemberEntry, i).member;
        const bool is_same = type_same(known->type, field->type);
        if (known->offset != field->offset || known->size != field->size ||
            !(is_same || (is_plain(known->type) && is_plain(field->type))))
            continue;
        known->name = join(binary, known->name, field->name);
        known->type_name = join(binary, known->type_name, field->type_name);
        known->type = is_same ? known->type : NULL;
        known->variant = NULL;
        return i;
    }
    g_array_append_vals(members, entry, 1);
    return members->len - 1;
}

typedef struct {
    Member field;
    uint32_t index; /* This is the result of add_field(). */
} MergedField;

static void list_alternatives(Binary *binary, Member *member, uint32_t index, const GArray *fields)
{
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(Member));
    for (guint i = 0; i < fields->len; i++)
        if (g_array_index(fields, MergedField, i).index == index)
            g_array_append_val(found, g_array_index(fields, MergedField, i).field);
    member->alternatives = debug_info_keep(binary, found->data, found->len * sizeof(Member));
    member->alternative_count = found->len;
}

bool variants_flatten(Binary *binary, GArray *entries)
{
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(MemberEntry));
    g_autoptr(GArray) fields = g_array_new(false, false, sizeof(MergedField));
    MemberEntry tag = {0};
    for (guint i = 0; i < entries->len; i++) {
        const MemberEntry *entry = &g_array_index(entries, MemberEntry, i);
        const Member *variant = &entry->member;
        if (variant->is_artificial)
            tag = *entry;
        for (uint32_t m = 0; variant->type && m < variant->type->member_count; m++) {
            MemberEntry field = {variant->type->members[m], entry->die};
            if (!variant->name || !field.member.name || field.member.size == 0 ||
                field.member.offset + field.member.size > variant->size)
                continue;
            g_autofree char *name = g_strconcat(variant->name, ".", field.member.name, NULL);
            field.member.name = g_string_chunk_insert_const(binary_strings(binary), name);
            field.member.offset += variant->offset;
            field.member.variant = variant->type;
            const MergedField merged = {field.member, add_field(binary, members, &field)};
            g_array_append_val(fields, merged);
        }
    }
    for (guint i = 0; i < members->len; i++) {
        Member *member = &g_array_index(members, MemberEntry, i).member;
        if (!member->variant)
            list_alternatives(binary, member, i, fields);
    }
    g_array_set_size(entries, 0);
    tag.member.name = "(tag)";
    /* A tag may be kept in the values that one variant's field cannot have. It is listed even
     * then, since an access to those bytes need not be to that field. */
    if (tag.member.size > 0)
        g_array_append_val(entries, tag);
    g_array_append_vals(entries, members->data, members->len);
    return members->len < fields->len;
}

EnumTag variants_find_tag(const Type *type, uint64_t offset)
{
    type = type_innermost(type);
    if (type->size == 0)
        return (EnumTag){0};
    offset %= type->size;
    EnumTag found = {0};
    for (const Member *member = type->members; member < type->members + type->member_count;
         member++) {
        if (offset - member->offset >= member->size)
            continue;
        if (member->is_artificial && type->variants && member->offset == offset)
            return (EnumTag){type, member};
        /* A member of a union need not be what its bytes hold. */
        if (type->kind == KIND_STRUCT)
            found = variants_find_tag(member->type, offset - member->offset);
    }
    return found;
}

bool variants_are_within(const Type *type)
{
    type = type_innermost(type);
    for (uint32_t i = 0; type->kind == KIND_STRUCT && i < type->member_count; i++)
        if (variants_are_within(type->members[i].type))
            return true;
    return type->variants;
}

const Type *variants_match(const EnumTag *tag, uint64_t value, uint32_t size)
{
    const bool is_whole = size >= tag->member->size;
    const uint64_t bytes = MIN(size, tag->member->size);
    const uint64_t mask = bytes < sizeof value ? (UINT64_C(1) << 8 * bytes) - 1 : UINT64_MAX;
    const Type *match = NULL, *otherwise = NULL;
    for (uint32_t i = 0; i < tag->type->variant_count; i++) {
        const Variant *variant = &tag->type->variants[i];
        if (variant->is_default)
            otherwise = variant->type;
        else if (((variant->tag ^ value) & mask) == 0 && match)
            return NULL;
        else if (((variant->tag ^ value) & mask) == 0)
            match = variant->type;
    }
    if (!match)
        return otherwise;
    return is_whole || !otherwise ? match : NULL;
}
