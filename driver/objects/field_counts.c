#include "driver/objects/field_counts.h"

#include <string.h>

#include "driver/decode/bits.h"
#include "driver/objects/type_choice.h"
#include "driver/util/compare.h"

/* Once a type has this many nodes, a nested struct counts as one field, so that no type can exhaust
 * the memory. */
enum { MAX_NODES = 1 << 16 };

/* A type's members form a tree, whose root is the type itself and whose leaves are its fields. */
typedef struct Node {
    const Member *member;
    /* Its bounds in its parent. `end` is UINT64_MAX for an open-ended last member. */
    uint64_t offset, end;
    uint64_t reach;  /* The highest `end` of this node and of the siblings before it. */
    uint64_t period; /* The size of an element if the member is an array of structs, or 0. */
    struct Node *children;
    uint32_t child_count;
    Heat heat;
} Node;

struct StructCounts {
    const Type *type;
    Node root; /* The root counts the accesses that cover no field. */
    uint64_t instances;
};

struct FieldCounts {
    GPtrArray *all;
    GHashTable *by_type;
};

bool byte_range_covers(const ByteRange *accessed, uint64_t start, uint64_t end)
{
    const uint64_t low = MAX(start, accessed->offset);
    const uint64_t high = MIN(end, accessed->offset + accessed->size);
    return low < high && (!accessed->byte_mask || accessed->byte_mask >> (low - accessed->offset) &
                                                      bits_low((uint32_t)(high - low)));
}

static void clear_node(Node *node)
{
    for (uint32_t i = 0; i < node->child_count; i++)
        clear_node(&node->children[i]);
    g_free(node->children);
}

static void free_struct_counts(void *struct_counts)
{
    clear_node(&((StructCounts *)struct_counts)->root);
    g_free(struct_counts);
}

static guint hash_type(const void *type)
{
    return g_str_hash(((const Type *)type)->name);
}

static gboolean types_equal(const void *a, const void *b)
{
    return type_same(a, b);
}

FieldCounts *field_counts_new(void)
{
    FieldCounts *field_counts = g_new(FieldCounts, 1);
    *field_counts = (FieldCounts){g_ptr_array_new_with_free_func(free_struct_counts),
                                  g_hash_table_new(hash_type, types_equal)};
    return field_counts;
}

void field_counts_free(FieldCounts *field_counts)
{
    g_hash_table_unref(field_counts->by_type);
    g_ptr_array_unref(field_counts->all);
    g_free(field_counts);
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

StructCounts *field_counts_find(FieldCounts *field_counts, const Type *type)
{
    StructCounts *struct_counts = g_hash_table_lookup(field_counts->by_type, type);
    if (struct_counts)
        return struct_counts;
    struct_counts = g_new0(StructCounts, 1);
    struct_counts->type = type;
    add_children(&struct_counts->root, type, typing_is_open_ended(type), &(uint32_t){0});
    g_ptr_array_add(field_counts->all, struct_counts);
    g_hash_table_insert(field_counts->by_type, (void *)type, struct_counts);
    return struct_counts;
}

void struct_counts_add_instances(StructCounts *struct_counts, uint64_t count)
{
    struct_counts->instances += count;
}

static bool count_elements(Node *node, uint64_t period, uint64_t start, uint64_t end,
                           const ByteRange *accessed, const Heat *heat);

/* `start` and `end` are the node's bounds in the data object. This and count_elements() return
 * whether the access covered any field. */
static bool count_members(Node *node, uint64_t start, uint64_t end, const ByteRange *accessed,
                          const Heat *heat)
{
    const uint64_t from = MAX(accessed->offset, start) - start;
    const uint64_t to = MIN(accessed->offset + accessed->size, end) - start;
    size_t low = PARTITION_POINT(i, node->child_count, node->children[i].reach <= from);
    bool is_covered = false;
    for (; low < node->child_count && node->children[low].offset < to; low++) {
        Node *child = &node->children[low];
        const uint64_t child_end = start + MIN(child->end, end - start);
        if (!byte_range_covers(accessed, start + child->offset, child_end))
            continue;
        if (child->children) {
            is_covered |= count_elements(child, child->period, start + child->offset, child_end,
                                         accessed, heat);
        } else {
            heat_add(&child->heat, heat);
            is_covered = true;
        }
    }
    return is_covered;
}

static bool count_elements(Node *node, uint64_t period, uint64_t start, uint64_t end,
                           const ByteRange *accessed, const Heat *heat)
{
    if (!period)
        return count_members(node, start, end, accessed, heat);
    if (accessed->offset > start)
        start += (accessed->offset - start) / period * period;
    bool is_covered = false;
    for (; start < MIN(end, accessed->offset + accessed->size); start += period)
        is_covered |= count_members(node, start, MIN(end, start + period), accessed, heat);
    return is_covered;
}

void struct_counts_count(StructCounts *struct_counts, uint64_t start, bool repeats,
                         const ByteRange *accessed, const Heat *heat)
{
    if (accessed->offset + accessed->size <= start ||
        !count_elements(&struct_counts->root, repeats ? struct_counts->type->size : 0, start,
                        UINT64_MAX, accessed, heat))
        heat_add(&struct_counts->root.heat, heat);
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

/* Writes a row for each field at or below `node`. `path` is the prefix of their names, which is
 * empty or ends in a dot. `base` names the base class that the node is a member of, or is NULL.
 * `row` has the parent's offset. */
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

static void write_struct_counts(void *data, void *builder)
{
    const StructCounts *struct_counts = data;
    const Type *type = struct_counts->type;
    Profile *profile = builder_profile(builder);
    const ProfileLayout layout = {
        .name = profile_string(profile, type->name),
        .is_union = type->kind == KIND_UNION,
        .size = type->size,
        .alignment = type->alignment,
        .file = builder_line(builder, type->file, type->line),
        .line = type->line,
        .instances = struct_counts->instances,
        .members = g_array_new(FALSE, FALSE, sizeof(ProfileMember)),
    };
    ProfileField row = {
        .type = layout.name, .layout = profile->fields.layouts->len, .object = PROFILE_NONE};
    for (row.member = 0; row.member < struct_counts->root.child_count; row.member++) {
        const Node *node = &struct_counts->root.children[row.member];
        const ProfileMember member = member_row(profile, node);
        g_array_append_val(layout.members, member);
        write_fields(profile, node, "", NULL, row);
    }
    g_array_append_val(profile->fields.layouts, layout);
    row.field = "(no field)";
    row.member = PROFILE_NONE;
    row.offset = type->size;
    row.heat = struct_counts->root.heat;
    if (row.heat.loads + row.heat.stores > 0)
        g_array_append_val(profile->fields.rows, row);
}

void field_counts_write(const FieldCounts *field_counts, ProfileBuilder *builder)
{
    g_ptr_array_foreach(field_counts->all, write_struct_counts, builder);
}
