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

static void add_field(Binary *binary, GArray *fields, const MemberEntry *entry)
{
    const Member *field = &entry->member;
    for (guint i = 0; i < fields->len; i++) {
        Member *known = &g_array_index(fields, MemberEntry, i).member;
        const bool is_same = type_same(known->type, field->type);
        if (known->offset != field->offset || known->size != field->size ||
            !(is_same || (is_plain(known->type) && is_plain(field->type))))
            continue;
        known->name = join(binary, known->name, field->name);
        known->type_name = join(binary, known->type_name, field->type_name);
        known->type = is_same ? known->type : NULL;
        return;
    }
    g_array_append_vals(fields, entry, 1);
}

void variants_flatten(Binary *binary, GArray *entries)
{
    g_autoptr(GArray) fields = g_array_new(false, false, sizeof(MemberEntry));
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
            add_field(binary, fields, &field);
        }
    }
    g_array_set_size(entries, 0);
    tag.member.name = "(tag)";
    /* A tag may be kept in the values that one variant's field cannot have. It is listed even
     * then, since an access to those bytes need not be to that field. */
    if (tag.member.size > 0)
        g_array_append_val(entries, tag);
    g_array_append_vals(entries, fields->data, fields->len);
}
