/* The virtual bases follow all other members, in the order in which a depth-first walk of the bases
 * meets them. Each may begin in the tail padding of the one before, unless that is a POD type,
 * which DWARF does not say. So both cases are tried, and the class's size has to decide. */
#include "driver/symbols/types/virtual_bases.h"

#include <string.h>

static void add_base(GArray *bases, VirtualBase base)
{
    for (guint i = 0; base.type && i < bases->len; i++) {
        VirtualBase *known = &g_array_index(bases, VirtualBase, i);
        if (type_same(known->type, base.type)) {
            known->is_primary |= base.is_primary;
            return;
        }
    }
    g_array_append_val(bases, base);
}

void virtual_bases_inherit(GArray *bases, const Type *base, bool is_virtual)
{
    if (is_virtual && !(base && base->is_empty))
        add_base(bases, (VirtualBase){base});
    for (uint32_t i = 0; base && i < base->virtual_base_count; i++)
        add_base(bases, base->virtual_bases[i]);
}

static bool has_virtual_table(const Type *type)
{
    if (type->member_count == 0)
        return false;
    const Member *first = type->members;
    return type->virtual_base_count > 0 || first->is_artificial ||
           (first->is_base && has_virtual_table(first->type));
}

static uint64_t data_end(const Type *type, bool fills_padding);

static uint64_t member_end(const Member *member, bool fills_padding)
{
    return member->offset + (member->is_base && member->type
                                 ? MIN(member->size, data_end(member->type, fills_padding))
                                 : member->size);
}

/* Returns the offset in a base from which other data may follow. */
static uint64_t data_end(const Type *type, bool fills_padding)
{
    if (type->member_count == 0 || (!fills_padding && !has_virtual_table(type)))
        return type->size;
    uint64_t end = 0;
    for (uint32_t i = 0; i < type->member_count; i++)
        if (!type->members[i].is_virtual)
            end = MAX(end, member_end(&type->members[i], fills_padding));
    return end;
}

uint64_t virtual_bases_start(const Type *type)
{
    return type->virtual_base_count ? data_end(type, false) : type->size;
}

static uint32_t alignment_as_base(const Type *type)
{
    uint32_t alignment = type->virtual_base_count ? 1 : type->alignment;
    for (uint32_t i = 0; i < type->member_count; i++) {
        const Member *member = &type->members[i];
        if (!member->is_virtual)
            alignment = MAX(alignment,
                            member->is_base ? alignment_as_base(member->type) : member->alignment);
    }
    return alignment;
}

static uint64_t round_up(uint64_t number, uint64_t alignment)
{
    return (number + alignment - 1) / alignment * alignment;
}

static MemberEntry entry_for(const Type *base, Dwarf_Die *die, uint64_t offset, bool is_virtual)
{
    const char *space = strchr(base->name, ' ');
    const bool has_keyword =
        g_str_has_prefix(base->name, "struct ") || g_str_has_prefix(base->name, "class ");
    return (MemberEntry){{.type = base,
                          .type_name = has_keyword ? space + 1 : base->name,
                          .offset = offset,
                          .size = virtual_bases_start(base),
                          .is_base = true,
                          .is_virtual = is_virtual},
                         *die};
}

/* A class with no virtual table pointer of its own shares that of a virtual base which has nothing
 * else. It prefers one that no other class shares. */
static void place_primary(GArray *bases, GArray *entries, Dwarf_Die *die, uint32_t pointer_size)
{
    if (entries->len > 0 && g_array_index(entries, MemberEntry, 0).member.offset == 0)
        return;
    VirtualBase *primary = NULL;
    for (guint i = 0; i < bases->len; i++) {
        VirtualBase *base = &g_array_index(bases, VirtualBase, i);
        if (base->type && has_virtual_table(base->type) &&
            data_end(base->type, false) == pointer_size &&
            (!primary || (primary->is_primary && !base->is_primary)))
            primary = base;
    }
    if (!primary)
        return;
    primary->is_primary = true;
    const MemberEntry entry = entry_for(primary->type, die, 0, false);
    g_array_prepend_val(entries, entry);
}

static uint64_t end_of_entries(const GArray *entries, bool fills_padding)
{
    return entries->len ? member_end(&g_array_index(entries, MemberEntry, entries->len - 1).member,
                                     fills_padding)
                        : 0;
}

/* Returns the bases' entries, or NULL if they do not add up to the class's size. */
static GArray *try_placing(const GArray *bases, const GArray *entries, Dwarf_Die *die,
                           uint64_t size, uint32_t pointer_size, bool fills_padding)
{
    g_autoptr(GArray) placed = g_array_new(false, false, sizeof(MemberEntry));
    uint32_t alignment = MAX(pointer_size, type_stated_alignment(die));
    for (guint i = 0; i < entries->len; i++) {
        const Member *member = &g_array_index(entries, MemberEntry, i).member;
        if (!member->type)
            return NULL;
        alignment = MAX(alignment, member->type->alignment);
    }
    uint64_t end = end_of_entries(entries, fills_padding);
    for (guint i = 0; i < bases->len; i++) {
        const VirtualBase *base = &g_array_index(bases, VirtualBase, i);
        if (!base->type)
            return NULL;
        if (base->is_primary)
            continue;
        const MemberEntry entry =
            entry_for(base->type, die, round_up(end, alignment_as_base(base->type)), true);
        g_array_append_val(placed, entry);
        end = member_end(&entry.member, fills_padding);
        alignment = MAX(alignment, base->type->alignment);
    }
    return round_up(end, alignment) == size ? g_steal_pointer(&placed) : NULL;
}

static bool have_same_offsets(const GArray *a, const GArray *b)
{
    for (guint i = 0; i < a->len; i++)
        if (g_array_index(a, MemberEntry, i).member.offset !=
            g_array_index(b, MemberEntry, i).member.offset)
            return false;
    return true;
}

void virtual_bases_place(GArray *bases, GArray *entries, Dwarf_Die *die, uint64_t size,
                         uint32_t pointer_size)
{
    if (bases->len == 0)
        return;
    place_primary(bases, entries, die, pointer_size);
    g_autoptr(GArray) tight = try_placing(bases, entries, die, size, pointer_size, true);
    g_autoptr(GArray) loose = try_placing(bases, entries, die, size, pointer_size, false);
    const GArray *placed = tight ? tight : loose;
    const uint64_t end = end_of_entries(entries, true);
    if (placed && !(tight && loose && !have_same_offsets(tight, loose))) {
        g_array_append_vals(entries, placed->data, placed->len);
    } else if (end < size) {
        const MemberEntry all = {{"(virtual bases)", NULL, "", end, size - end, .is_virtual = true},
                                 *die};
        g_array_append_val(entries, all);
    }
    struct_layout_order(entries, KIND_STRUCT);
}
