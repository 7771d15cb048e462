/* DWARF gives each member's offset, but not how much of a base class is really there, nor whether a
 * struct is packed. Both are worked out from the offsets. */
#include "driver/symbols/types/struct_layout.h"

#include "driver/util/compare.h"

static bool is_empty(const Type *type)
{
    return type && type->is_empty;
}

/* Of members at one position, those that may take no room come first. */
static int compare_positions(const void *left, const void *right)
{
    const Member *a = left, *b = right;
    if (a->offset != b->offset)
        return COMPARE(a->offset, b->offset);
    if (a->bit_offset != b->bit_offset)
        return a->bit_offset - b->bit_offset;
    const bool a_yields = a->size && (!a->type || is_empty(a->type));
    const bool b_yields = b->size && (!b->type || is_empty(b->type));
    return b_yields - a_yields;
}

static int compare_offsets(const void *left, const void *right)
{
    const Member *a = left, *b = right;
    return COMPARE(a->offset, b->offset);
}

/* In a struct, a member may lie in the tail padding of a base or of a [[no_unique_address]] member,
 * or on top of an empty one. A member of unknown type reaches up to the next member. */
static void remove_overlaps(GArray *entries)
{
    guint kept = 0;
    for (guint i = 0; i < entries->len; i++) {
        const MemberEntry entry = g_array_index(entries, MemberEntry, i);
        Member *last = kept ? &g_array_index(entries, MemberEntry, kept - 1).member : NULL;
        if (last && !last->bit_size && last->offset + last->size > entry.member.offset) {
            if (last->type && is_empty(entry.member.type))
                continue;
            last->size = entry.member.offset - last->offset;
            kept -= last->size == 0;
        }
        g_array_index(entries, MemberEntry, kept++) = entry;
    }
    g_array_set_size(entries, kept);
}

/* Returns the greatest alignment that any member can have, if the whole struct is packed alike. */
static uint32_t packing_of(const Member *members, guint count, uint64_t size)
{
    uint32_t packing = 1;
    for (guint i = 0; i < count; i++)
        packing = MAX(packing, members[i].alignment);
    packing = alignment_within(size, packing);
    for (const Member *member = members; member < members + count; member++) {
        const uint64_t misfit = member->offset % member->alignment;
        if (member->bit_size && misfit + member->size > member->type->size)
            packing = 1;
        else if (!member->bit_size && misfit)
            packing = alignment_within(misfit, packing);
    }
    return packing;
}

void struct_layout_align(Member *members, GArray *entries, Type *type)
{
    const uint32_t packing = packing_of(members, entries->len, type->size);
    uint64_t end = 0;
    for (guint i = 0; i < entries->len; i++) {
        Member *member = &members[i];
        const uint32_t stated = type_stated_alignment(&g_array_index(entries, MemberEntry, i).die);
        /* A hole before this member shows that only other members are packed. */
        if (member->offset < end + packing)
            member->alignment = MIN(member->alignment, packing);
        member->alignment = MAX(member->alignment, stated);
        member->alignment = alignment_within(type->size | (member->bit_size ? 0 : member->offset),
                                             member->alignment);
        type->alignment = MAX(type->alignment, member->alignment);
        end = MAX(end, member->offset + member->size);
    }
}

void struct_layout_order(GArray *entries, TypeKind kind)
{
    g_array_sort(entries, kind == KIND_STRUCT ? compare_positions : compare_offsets);
    if (kind == KIND_STRUCT)
        remove_overlaps(entries);
}

uint32_t type_alignment_for(Binary *binary, Dwarf_Die *owner, const Type *type)
{
    Dwarf_Die die;
    BareType bare;
    if (!entry_type(binary, owner, &die) || !type_strip(binary, &die, &bare))
        return type->alignment;
    if (bare.alignment)
        return bare.alignment;
    if (bare.is_atomic && alignment_within(type->size, SCALAR_ALIGNMENT_LIMIT) == type->size)
        return (uint32_t)type->size;
    return type->alignment;
}
