#include "driver/objects/field_counts.h"

#include <string.h>

#include "driver/decode/bits.h"
#include "driver/objects/thread_spans.h"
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
    struct Node *alternatives; /* There is one for each of the member's, or this is NULL. */
    bool is_overlaid;          /* Its bytes belong to other members of a union as well. */
    StructCounts *payload;     /* The member is a payload, whose fields are counted here. */
    bool is_incomplete;        /* This is as in ProfileField. */
    Heat heat, repeated;       /* These are as in ProfileField. */
} Node;

typedef struct {
    StructCounts *counts;
    uint64_t copies;
} Payload;

struct StructCounts {
    const Type *type;
    Node root; /* The root counts an access once for each instance in which it covers a field. */
    Heat rest; /* The accesses that cover no field. */
    uint32_t node_count;
    GArray *payloads, *placements;
    uint64_t instances, header_size;
    int64_t user;
    bool is_written, has_own_blocks;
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
    for (uint32_t i = 0; node->alternatives && i < node->member->alternative_count; i++)
        clear_node(&node->alternatives[i]);
    g_free(node->children);
    g_free(node->alternatives);
}

static void free_struct_counts(void *struct_counts)
{
    clear_node(&((StructCounts *)struct_counts)->root);
    g_array_unref(((StructCounts *)struct_counts)->payloads);
    g_array_unref(((StructCounts *)struct_counts)->placements);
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

/* Where the members of a type lie in the outermost type. */
typedef struct {
    bool is_open;     /* The last member takes the rest of the heap block. */
    bool is_base;     /* The type is a base class, and so lacks its virtual bases. */
    bool in_library;  /* The type and all around it are a library's. */
    bool is_overlaid; /* The bytes belong to other members of a union as well. */
    uint64_t copies;  /* The outermost type has this many of the type. */
    /* A member around it has alternatives. An access can be moved only once, so only those count.
     */
    bool is_shared;
} Nesting;

static bool is_overlaid(const Type *type, const Member *member)
{
    for (uint32_t i = 0; type->kind == KIND_UNION && i < type->member_count; i++) {
        const Member *other = &type->members[i];
        if (other != member && !other->type->is_empty &&
            other->offset < member->offset + member->size &&
            member->offset < other->offset + other->size)
            return true;
    }
    return false;
}

static void add_children(FieldCounts *field_counts, StructCounts *whole, Node *parent,
                         const Type *type, Nesting nesting);

/* Adds what lies below a node. `nesting` is that of its parent, but for `is_open`. */
static void expand(FieldCounts *field_counts, StructCounts *whole, Node *node, Nesting nesting)
{
    const Member *member = node->member;
    const Type *inner = type_innermost(member->type);
    if (inner->member_count == 0 || inner->size == 0 || whole->node_count >= MAX_NODES)
        return;
    node->period = inner == member->type ? 0 : inner->size;
    const uint64_t copies = nesting.copies * (member->type->size / inner->size);
    if (nesting.in_library && !inner->is_library && !inner->is_empty && !node->is_overlaid &&
        !(member->is_base && inner->virtual_base_count)) {
        node->payload = field_counts_find(field_counts, inner);
        g_array_append_vals(whole->payloads, &(Payload){node->payload, copies}, 1);
        return;
    }
    add_children(field_counts, whole, node, inner,
                 (Nesting){nesting.is_open && !node->period, member->is_base,
                           nesting.in_library && inner->is_library, node->is_overlaid, copies,
                           nesting.is_shared || member->alternatives});
}

/* An alternative counts only accesses that are known to be to it, so it is not overlaid. */
static void add_alternatives(FieldCounts *field_counts, StructCounts *whole, Node *node)
{
    const Member *member = node->member;
    node->alternatives = g_new(Node, member->alternative_count);
    whole->node_count += member->alternative_count;
    for (uint32_t i = 0; i < member->alternative_count; i++) {
        node->alternatives[i] = (Node){&member->alternatives[i], node->offset, node->end};
        expand(field_counts, whole, &node->alternatives[i], (Nesting){.is_shared = true});
    }
}

static void add_children(FieldCounts *field_counts, StructCounts *whole, Node *parent,
                         const Type *type, Nesting nesting)
{
    parent->children = g_new0(Node, type->member_count);
    whole->node_count += type->member_count;
    const bool is_open = nesting.is_open;
    uint64_t reach = 0;
    for (uint32_t i = 0; i < type->member_count; i++) {
        const Member *member = &type->members[i];
        if (member->is_virtual && nesting.is_base)
            continue;
        nesting.is_open = is_open && i + 1 == type->member_count;
        const uint64_t end = nesting.is_open ? UINT64_MAX : member->offset + member->size;
        reach = MAX(reach, end);
        Node *node = &parent->children[parent->child_count++];
        *node = (Node){member, member->offset, end, reach,
                       .is_overlaid = nesting.is_overlaid || is_overlaid(type, member)};
        const guint payloads = whole->payloads->len;
        expand(field_counts, whole, node, nesting);
        if (member->alternatives && !nesting.is_shared && whole->payloads->len == payloads &&
            whole->node_count < MAX_NODES)
            add_alternatives(field_counts, whole, node);
    }
}

StructCounts *field_counts_find(FieldCounts *field_counts, const Type *type)
{
    StructCounts *struct_counts = g_hash_table_lookup(field_counts->by_type, type);
    if (struct_counts)
        return struct_counts;
    struct_counts = g_new0(StructCounts, 1);
    struct_counts->type = type;
    struct_counts->payloads = g_array_new(FALSE, FALSE, sizeof(Payload));
    struct_counts->placements = g_array_new(FALSE, FALSE, sizeof(ProfilePlacement));
    add_children(
        field_counts, struct_counts, &struct_counts->root, type,
        (Nesting){typing_is_open_ended(type), .in_library = type->is_library, .copies = 1});
    g_ptr_array_add(field_counts->all, struct_counts);
    g_hash_table_insert(field_counts->by_type, (void *)type, struct_counts);
    return struct_counts;
}

bool field_counts_has_payload(const Type *outer, const Type *payload)
{
    for (uint32_t i = 0; outer->is_library && i < outer->member_count; i++) {
        const Type *inner = type_innermost(outer->members[i].type);
        if (type_same(inner, payload) || field_counts_has_payload(inner, payload))
            return true;
    }
    return false;
}

void struct_counts_add_instances(StructCounts *struct_counts, uint64_t count)
{
    struct_counts->instances += count;
    for (uint32_t i = 0; i < struct_counts->payloads->len; i++) {
        const Payload *payload = &g_array_index(struct_counts->payloads, Payload, i);
        struct_counts_add_instances(payload->counts, count * payload->copies);
    }
}

void struct_counts_add_user(StructCounts *struct_counts, int64_t user, bool writes)
{
    if (user != THREADS_NONE && user != struct_counts->user)
        struct_counts->user = struct_counts->user == THREADS_NONE ? user : THREADS_SEVERAL;
    struct_counts->is_written |= writes;
    for (uint32_t i = 0; i < struct_counts->payloads->len; i++)
        struct_counts_add_user(g_array_index(struct_counts->payloads, Payload, i).counts, user,
                               writes);
}

void struct_counts_mark_own_blocks(StructCounts *struct_counts)
{
    struct_counts->has_own_blocks = true;
    for (uint32_t i = 0; i < struct_counts->payloads->len; i++)
        struct_counts_mark_own_blocks(g_array_index(struct_counts->payloads, Payload, i).counts);
}

void struct_counts_add_header(StructCounts *struct_counts, uint64_t size)
{
    struct_counts->header_size = MAX(struct_counts->header_size, size);
}

/* Finds the payload below `node`, which begins at `start`. `busy_from` is lowered to the offset of
 * each field before it that has at least `busy` accesses. Returns whether it was found. */
static bool locate_payload(const Node *node, uint64_t start, uint64_t busy, uint64_t *busy_from,
                           Element *element)
{
    for (const Node *child = node->children; child < node->children + node->child_count; child++) {
        const uint64_t offset = start + child->offset;
        if (child->payload) {
            element->offset = offset;
            element->lead = offset - MIN(offset, *busy_from);
            return true;
        }
        if (child->children && locate_payload(child, offset, busy, busy_from, element))
            return true;
        if (heat_accesses(&child->heat) >= busy)
            *busy_from = MIN(*busy_from, offset);
    }
    return false;
}

Element struct_counts_element(StructCounts *struct_counts)
{
    enum { BUSY_PERCENT = 5 };
    const Type *type = struct_counts->type;
    if (!type->is_library)
        return (Element){struct_counts, 0, type->size, 1};
    if (struct_counts->payloads->len != 1)
        return (Element){0};
    const Payload *payload = &g_array_index(struct_counts->payloads, Payload, 0);
    Element element = {payload->counts, 0, payload->counts->type->size, payload->copies};
    if (element.copies != 1 && element.copies * element.size != type->size)
        return (Element){0};
    locate_payload(&struct_counts->root, 0,
                   heat_accesses(&struct_counts->root.heat) * BUSY_PERCENT / 100 + 1,
                   &(uint64_t){UINT64_MAX}, &element);
    return element;
}

void struct_counts_add_placement(StructCounts *struct_counts, const ProfilePlacement *placement)
{
    g_array_append_vals(struct_counts->placements, placement, 1);
}

/* One access, on its way down the tree of a struct. */
typedef struct {
    const ByteRange *accessed;
    const Heat *heat;
    bool has_counted; /* A field of the outermost struct's current member has counted it. */
} Visit;

static void add_heat(Heat *sum, const Visit *visit)
{
    if (!visit->accessed->variant)
        heat_add(sum, visit->heat);
}

static bool count_child(Node *child, uint64_t start, uint64_t end, Visit *visit);

/* `start` and `end` are the node's bounds in the data object. This and the next functions return
 * whether the access covered any field. */
static bool count_members(Node *node, uint64_t start, uint64_t end, Visit *visit)
{
    const ByteRange *accessed = visit->accessed;
    const uint64_t from = MAX(accessed->offset, start) - start;
    const uint64_t to = MIN(accessed->offset + accessed->size, end) - start;
    size_t low = PARTITION_POINT(i, node->child_count, node->children[i].reach <= from);
    const bool is_root = !node->member;
    bool is_covered = false;
    for (; low < node->child_count && node->children[low].offset < to; low++) {
        Node *child = &node->children[low];
        const uint64_t child_end = start + MIN(child->end, end - start);
        visit->has_counted &= !is_root;
        if (byte_range_covers(accessed, start + child->offset, child_end))
            is_covered |= count_child(child, start + child->offset, child_end, visit);
    }
    if (is_root && is_covered)
        add_heat(&node->heat, visit);
    return is_covered;
}

static bool count_elements(Node *node, uint64_t period, uint64_t start, uint64_t end, Visit *visit)
{
    const ByteRange *accessed = visit->accessed;
    if (!period)
        return count_members(node, start, end, visit);
    if (accessed->offset > start)
        start += (accessed->offset - start) / period * period;
    bool is_covered = false;
    for (; start < MIN(end, accessed->offset + accessed->size); start += period)
        is_covered |= count_members(node, start, MIN(end, start + period), visit);
    return is_covered;
}

static void count_struct(StructCounts *struct_counts, uint64_t period, uint64_t start, uint64_t end,
                         const ByteRange *accessed, const Heat *heat)
{
    Visit visit = {accessed, heat};
    if (accessed->offset + accessed->size <= start ||
        !count_elements(&struct_counts->root, period, start, end, &visit))
        add_heat(&struct_counts->rest, &visit);
}

static void move_to_alternative(Node *node, uint64_t start, uint64_t end, const Visit *visit)
{
    const ByteRange *accessed = visit->accessed;
    const ByteRange plain = {accessed->offset, accessed->size};
    const Heat less = {.loads = -visit->heat->loads};
    for (uint32_t i = 0; i < node->member->alternative_count; i++) {
        Node *alternative = &node->alternatives[i];
        if (!type_same(alternative->member->variant, accessed->variant))
            continue;
        count_child(node, start, end, &(Visit){&plain, &less, visit->has_counted});
        count_child(alternative, start, end, &(Visit){&plain, visit->heat, visit->has_counted});
    }
}

static bool count_child(Node *child, uint64_t start, uint64_t end, Visit *visit)
{
    if (visit->accessed->variant && child->alternatives &&
        start - child->offset == visit->accessed->enum_offset)
        move_to_alternative(child, start, end, visit);
    if (child->children)
        return count_elements(child, child->period, start, end, visit);
    if (child->payload)
        count_struct(child->payload, child->period, start, end, visit->accessed, visit->heat);
    add_heat(&child->heat, visit);
    if (visit->has_counted)
        add_heat(&child->repeated, visit);
    visit->has_counted = true;
    return true;
}

void struct_counts_count(StructCounts *struct_counts, uint64_t start, bool repeats,
                         const ByteRange *accessed, const Heat *heat)
{
    count_struct(struct_counts, repeats ? struct_counts->type->size : 0, start, UINT64_MAX,
                 accessed, heat);
}

/* `start` and `end` are offsets in the node. */
static void mark_incomplete(Node *node, uint64_t start, uint64_t end)
{
    node->is_incomplete = true;
    if (node->period) {
        start = 0;
        end = node->period;
    }
    if (node->payload)
        mark_incomplete(&node->payload->root, start, end);
    for (Node *child = node->children; child < node->children + node->child_count; child++)
        if (start < child->end && child->offset < end)
            mark_incomplete(child, start - MIN(start, child->offset), end - child->offset);
}

void struct_counts_mark_incomplete(StructCounts *struct_counts, uint64_t start, uint64_t end)
{
    mark_incomplete(&struct_counts->root, start, end);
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

static bool is_accessed(const Node *node)
{
    for (uint32_t i = 0; i < node->child_count; i++)
        if (is_accessed(&node->children[i]))
            return true;
    return heat_accesses(&node->heat) > 0;
}

/* Writes a row for each field at or below `node`. `path` is the prefix of their names, which is
 * empty or ends in a dot. `base` names the base class that the node is a member of, or is NULL.
 * `row` has the parent's offset. */
static void write_fields(Profile *profile, const Node *node, const char *path, const char *base,
                         ProfileField row)
{
    const Member *member = node->member;
    const guint before = profile->fields.rows->len;
    for (uint32_t i = 0; node->alternatives && i < member->alternative_count; i++)
        if (is_accessed(&node->alternatives[i]))
            write_fields(profile, &node->alternatives[i], path, base, row);
    if (profile->fields.rows->len > before && !is_accessed(node))
        return;
    row.offset += node->offset;
    row.in_variant |= member->variant || member->alternatives;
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
    row.repeated = node->repeated;
    row.in_union = node->is_overlaid;
    row.is_payload = node->payload;
    row.is_incomplete = node->is_incomplete;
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
        .is_virtual = member->is_virtual,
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
        .heat = struct_counts->root.heat,
        .header_size = struct_counts->header_size,
        .is_library = type->is_library,
        .has_free_order = type->has_free_order,
        .is_shared = struct_counts->is_written && struct_counts->user == THREADS_SEVERAL,
        .has_own_blocks = struct_counts->has_own_blocks,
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
    for (uint32_t i = 0; i < struct_counts->placements->len; i++) {
        ProfilePlacement placement = g_array_index(struct_counts->placements, ProfilePlacement, i);
        placement.layout = row.layout;
        g_array_append_val(profile->fields.placements, placement);
    }
    row.field = "(no field)";
    row.member = PROFILE_NONE;
    row.offset = type->size;
    row.heat = struct_counts->rest;
    if (row.heat.loads + row.heat.stores > 0)
        g_array_append_val(profile->fields.rows, row);
}

void field_counts_write(const FieldCounts *field_counts, ProfileBuilder *builder)
{
    g_ptr_array_foreach(field_counts->all, write_struct_counts, builder);
}
