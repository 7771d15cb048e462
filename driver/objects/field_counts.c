#include "driver/objects/field_counts.h"

#include <string.h>

#include "driver/decode/bits.h"
#include "driver/objects/typing.h"
#include "driver/util/compare.h"

/* Beyond this a struct within a struct counts as one field, so that no type can fill the memory. */
enum { MAX_NODES = 1 << 16 };

/* A member, or the type itself. One without children is a field. */
typedef struct Node {
    const Member *member;
    uint64_t offset, end; /* in its parent; a last member that takes the rest has no end */
    uint64_t reach;       /* the highest end of itself and the siblings before it */
    uint64_t period;      /* the size of an element, if it is an array of structs; else 0 */
    struct Node *children;
    uint32_t child_count;
    Heat heat;
} Node;

struct Sheet {
    const Type *type;
    Node root; /* its heat is that of the accesses that cover no field */
    uint64_t instances;
};

struct Sheets {
    GPtrArray *all;
    GHashTable *by_type;
};

bool touch_covers(const Touch *touch, uint64_t start, uint64_t end)
{
    const uint64_t low = MAX(start, touch->offset);
    const uint64_t high = MIN(end, touch->offset + touch->size);
    return low < high && (!touch->byte_mask || touch->byte_mask >> (low - touch->offset) &
                                                   bits_low((uint32_t)(high - low)));
}

static void clear_node(Node *node)
{
    for (uint32_t i = 0; i < node->child_count; i++)
        clear_node(&node->children[i]);
    g_free(node->children);
}

static void free_sheet(void *sheet)
{
    clear_node(&((Sheet *)sheet)->root);
    g_free(sheet);
}

static guint hash_type(const void *type)
{
    return g_str_hash(((const Type *)type)->name);
}

static gboolean types_equal(const void *a, const void *b)
{
    return type_same(a, b);
}

Sheets *sheets_new(void)
{
    Sheets *sheets = g_new(Sheets, 1);
    *sheets = (Sheets){g_ptr_array_new_with_free_func(free_sheet),
                       g_hash_table_new(hash_type, types_equal)};
    return sheets;
}

void sheets_free(Sheets *sheets)
{
    g_hash_table_unref(sheets->by_type);
    g_ptr_array_unref(sheets->all);
    g_free(sheets);
}

static void add_children(Node *parent, const Type *type, bool is_open, uint32_t *nodes)
{
    parent->child_count = type->member_count;
    parent->children = g_new0(Node, type->member_count);
    *nodes += type->member_count;
    uint64_t reach = 0;
    for (uint32_t i = 0; i < type->member_count; i++) {
        const Member *member = &type->members[i];
        const bool takes_rest = is_open && i + 1 == type->member_count;
        const uint64_t end = takes_rest ? UINT64_MAX : member->offset + member->size;
        reach = MAX(reach, end);
        Node *node = &parent->children[i];
        *node = (Node){member, member->offset, end, reach};
        const Type *inner = type_innermost(member->type);
        if (inner->member_count > 0 && inner->size > 0 && *nodes < MAX_NODES) {
            node->period = inner == member->type ? 0 : inner->size;
            add_children(node, inner, takes_rest && !node->period, nodes);
        }
    }
}

Sheet *sheets_find(Sheets *sheets, const Type *type)
{
    Sheet *sheet = g_hash_table_lookup(sheets->by_type, type);
    if (sheet)
        return sheet;
    sheet = g_new0(Sheet, 1);
    sheet->type = type;
    add_children(&sheet->root, type, typing_is_open_ended(type), &(uint32_t){0});
    g_ptr_array_add(sheets->all, sheet);
    g_hash_table_insert(sheets->by_type, (void *)type, sheet);
    return sheet;
}

void sheet_add_instances(Sheet *sheet, uint64_t count)
{
    sheet->instances += count;
}

static bool count_elements(Node *node, uint64_t period, uint64_t start, uint64_t end,
                           const Touch *touch, const Heat *heat);

/* `start` and `end` are the node's place in the object. These tell whether a field was covered. */
static bool count_members(Node *node, uint64_t start, uint64_t end, const Touch *touch,
                          const Heat *heat)
{
    const uint64_t from = MAX(touch->offset, start) - start;
    const uint64_t to = MIN(touch->offset + touch->size, end) - start;
    size_t low = PARTITION_POINT(i, node->child_count, node->children[i].reach <= from);
    bool is_covered = false;
    for (; low < node->child_count && node->children[low].offset < to; low++) {
        Node *child = &node->children[low];
        const uint64_t child_end = start + MIN(child->end, end - start);
        if (!touch_covers(touch, start + child->offset, child_end))
            continue;
        if (child->children) {
            is_covered |=
                count_elements(child, child->period, start + child->offset, child_end, touch, heat);
        } else {
            heat_add(&child->heat, heat);
            is_covered = true;
        }
    }
    return is_covered;
}

static bool count_elements(Node *node, uint64_t period, uint64_t start, uint64_t end,
                           const Touch *touch, const Heat *heat)
{
    if (!period)
        return count_members(node, start, end, touch, heat);
    if (touch->offset > start)
        start += (touch->offset - start) / period * period;
    bool is_covered = false;
    for (; start < MIN(end, touch->offset + touch->size); start += period)
        is_covered |= count_members(node, start, MIN(end, start + period), touch, heat);
    return is_covered;
}

void sheet_count(Sheet *sheet, uint64_t start, bool repeats, const Touch *touch, const Heat *heat)
{
    if (touch->offset + touch->size <= start ||
        !count_elements(&sheet->root, repeats ? sheet->type->size : 0, start, UINT64_MAX, touch,
                        heat))
        heat_add(&sheet->root.heat, heat);
}

/* "struct geo::Base" gives "geo::Base". */
static const char *without_keyword(const char *name)
{
    static const char *const keywords[] = {"struct ", "class "};
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++)
        if (g_str_has_prefix(name, keywords[i]))
            return name + strlen(keywords[i]);
    return name;
}

/* `path` ends in a dot or is empty, and `base` is the class that the node is a member of, if that
 * is a base. `row` has the parent's offset. */
static void write_fields(Profile *profile, const Node *node, const char *path, const char *base,
                         ProfileField row)
{
    const Member *member = node->member;
    row.offset += node->offset;
    g_autofree char *name =
        member->name ? g_strconcat(path, base ? base : "", base ? "::" : "", member->name, NULL)
                     : NULL;
    if (node->children) {
        g_autofree char *inner = name ? g_strconcat(name, node->period ? "[]." : ".", NULL) : NULL;
        if (member->is_base)
            base = without_keyword(member->type->name);
        for (uint32_t i = 0; i < node->child_count; i++)
            write_fields(profile, &node->children[i], name ? inner : path, name ? NULL : base, row);
        return;
    }
    if (!name)
        name = g_strconcat(path, without_keyword(member->type->name), NULL);
    row.field = profile_string(profile, name);
    row.field_type = profile_string(profile, member->type_name);
    row.size = member->size;
    row.bit_offset = member->bit_offset;
    row.bit_size = member->bit_size;
    row.heat = node->heat;
    g_array_append_val(profile->fields.rows, row);
}

static ProfileMember member_row(Profile *profile, const Node *node)
{
    const Member *member = node->member;
    const char *unnamed = member->is_base ? "(base)" : "(anonymous)";
    return (ProfileMember){
        .name = profile_string(profile, member->name ? member->name : unnamed),
        .type = profile_string(profile, member->type_name),
        .offset = member->offset,
        .size = member->size,
        .alignment = member->alignment,
        .bit_offset = member->bit_offset,
        .bit_size = member->bit_size,
        .fixed = member->is_base || member->is_artificial,
        .flexible = node->end == UINT64_MAX,
    };
}

static void write_sheet(void *data, void *builder)
{
    const Sheet *sheet = data;
    const Type *type = sheet->type;
    Profile *profile = builder_profile(builder);
    const ProfileLayout layout = {
        .name = profile_string(profile, type->name),
        .is_union = type->kind == KIND_UNION,
        .size = type->size,
        .alignment = type->alignment,
        .file = builder_line(builder, type->file, type->line),
        .line = type->line,
        .instances = sheet->instances,
        .members = g_array_new(FALSE, FALSE, sizeof(ProfileMember)),
    };
    ProfileField row = {
        .type = layout.name, .layout = profile->fields.layouts->len, .object = PROFILE_NONE};
    for (row.member = 0; row.member < sheet->root.child_count; row.member++) {
        const Node *node = &sheet->root.children[row.member];
        const ProfileMember member = member_row(profile, node);
        g_array_append_val(layout.members, member);
        write_fields(profile, node, "", NULL, row);
    }
    g_array_append_val(profile->fields.layouts, layout);
    row.field = "(no field)";
    row.member = PROFILE_NONE;
    row.offset = type->size;
    row.heat = sheet->root.heat;
    if (row.heat.loads + row.heat.stores > 0)
        g_array_append_val(profile->fields.rows, row);
}

void sheets_write(const Sheets *sheets, ProfileBuilder *builder)
{
    g_ptr_array_foreach(sheets->all, write_sheet, builder);
}
