/* The layout of a struct or union. DWARF gives each member's place, but not how much of a base
 * class is really there, nor whether a struct is packed: those are worked out from the places. */
#include "driver/symbols/types/types_private.h"

#include <inttypes.h>

typedef struct {
    Member member; /* its type is NULL while unknown */
    Dwarf_Die die;
} Draft;

static bool is_data(Dwarf_Die *die)
{
    uint64_t virtuality = DW_VIRTUALITY_none;
    if (dwarf_tag(die) == DW_TAG_inheritance)
        return !entry_number(die, DW_AT_virtuality, &virtuality) ||
               virtuality == DW_VIRTUALITY_none;
    /* Before DWARF 5, a static member is a member that is only declared. */
    return dwarf_tag(die) == DW_TAG_member && !entry_flag(die, DW_AT_declaration);
}

static bool read_byte_offset(Dwarf_Die *die, uint64_t *offset)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    *offset = 0;
    if (!dwarf_attr(die, DW_AT_data_member_location, &attribute) ||
        dwarf_formudata(&attribute, offset) == 0)
        return true;
    if (dwarf_getlocation(&attribute, &operations, &count) != 0 || count != 1 ||
        operations->atom != DW_OP_plus_uconst)
        return false;
    *offset = operations->number;
    return true;
}

/* DW_AT_bit_offset counts from the most significant bit of a storage unit. It is negative where
 * packing makes the field stick out of that. */
static uint64_t first_bit(Binary *binary, Dwarf_Die *die, uint64_t offset, uint64_t bit_size)
{
    uint64_t bit = 0, unit_size = 0;
    if (entry_number(die, DW_AT_data_bit_offset, &bit) ||
        !entry_number(die, DW_AT_bit_offset, &bit) ||
        binary->file->header.e_ident[EI_DATA] == ELFDATA2MSB)
        return offset * 8 + bit;
    if (!entry_number(die, DW_AT_byte_size, &unit_size)) {
        const Type *type = type_of(binary, die);
        unit_size = type ? type->size : 0;
    }
    return (offset + unit_size) * 8 - bit - bit_size;
}

/* All that can be told without its type. False if it takes no fixed place in the object. */
static bool read_place(Binary *binary, Dwarf_Die *die, Member *member)
{
    uint64_t offset, bit_size = 0;
    if (!is_data(die) || !read_byte_offset(die, &offset) || offset > TYPE_SIZE_LIMIT)
        return false;
    const bool is_bit_field = entry_number(die, DW_AT_bit_size, &bit_size);
    const uint64_t bit = first_bit(binary, die, offset, bit_size);
    *member = (Member){.name = dwarf_diename(die),
                       .offset = bit / 8,
                       .size = is_bit_field ? (bit % 8 + bit_size + 7) / 8 : 0,
                       .bit_offset = is_bit_field ? bit % 8 : 0,
                       .bit_size = (uint16_t)bit_size,
                       .is_base = dwarf_tag(die) == DW_TAG_inheritance,
                       .is_artificial = entry_flag(die, DW_AT_artificial)};
    return !is_bit_field || (member->name && bit_size > 0 && bit_size <= UINT16_MAX);
}

char *members_fingerprint(Binary *binary, Dwarf_Die *die)
{
    uint64_t size = 0;
    entry_number(die, DW_AT_byte_size, &size);
    GString *text = g_string_new(dwarf_tag(die) == DW_TAG_union_type ? "union" : "struct");
    g_string_append_printf(text, " %" PRIu64, size);
    Dwarf_Die child;
    Member member;
    FOR_EACH_CHILD(child, die)
    {
        if (read_place(binary, &child, &member))
            g_string_append_printf(text, ";%s %" PRIu64 ".%u:%u", member.name ? member.name : "",
                                   member.offset, member.bit_offset, member.bit_size);
    }
    return g_string_free(text, false);
}

static bool is_empty(const Type *type)
{
    return type && type->is_empty;
}

static bool read_draft(Binary *binary, Dwarf_Die *die, const Type *whole, Draft *draft)
{
    Member *member = &draft->member;
    if (!read_place(binary, die, member) || member->offset > whole->size)
        return false;
    Dwarf_Die type;
    draft->die = *die;
    member->type = type_of(binary, die);
    member->type_name =
        type_spell(binary, entry_type(binary, die, &type) ? &type : NULL, SPELL_AS_DECLARED);
    const uint64_t room = whole->size - member->offset;
    if (member->bit_size)
        return member->size <= room;
    member->size = member->type ? MIN(member->type->size, room) : room;
    return !(member->is_base && is_empty(member->type));
}

/* At one place, those that may take no room come first. */
static int compare_places(const void *left, const void *right)
{
    const Member *a = left, *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    if (a->bit_offset != b->bit_offset)
        return a->bit_offset - b->bit_offset;
    const bool a_yields = a->size && (!a->type || is_empty(a->type));
    const bool b_yields = b->size && (!b->type || is_empty(b->type));
    return b_yields - a_yields;
}

static int compare_offsets(const void *left, const void *right)
{
    const Member *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* In a struct, what follows a base or a [[no_unique_address]] member may lie in its tail padding,
 * or on top of it if it is empty. A member of unknown type reaches up to the next. */
static void remove_overlaps(GArray *drafts)
{
    guint kept = 0;
    for (guint i = 0; i < drafts->len; i++) {
        const Draft draft = g_array_index(drafts, Draft, i);
        Member *last = kept ? &g_array_index(drafts, Draft, kept - 1).member : NULL;
        if (last && !last->bit_size && last->offset + last->size > draft.member.offset) {
            if (last->type && is_empty(draft.member.type))
                continue;
            last->size = draft.member.offset - last->offset;
            kept -= last->size == 0;
        }
        g_array_index(drafts, Draft, kept++) = draft;
    }
    g_array_set_size(drafts, kept);
}

/* The most that any member can be aligned to, if the whole struct is packed alike. */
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

static void settle_alignments(Member *members, GArray *drafts, Type *type)
{
    const uint32_t packing = packing_of(members, drafts->len, type->size);
    uint64_t end = 0;
    for (guint i = 0; i < drafts->len; i++) {
        Member *member = &members[i];
        const uint32_t stated = type_stated_alignment(&g_array_index(drafts, Draft, i).die);
        /* A hole before it shows that only other members are packed. */
        if (member->offset < end + packing)
            member->alignment = MIN(member->alignment, packing);
        member->alignment = MAX(member->alignment, stated);
        member->alignment = alignment_within(type->size | (member->bit_size ? 0 : member->offset),
                                             member->alignment);
        type->alignment = MAX(type->alignment, member->alignment);
        end = MAX(end, member->offset + member->size);
    }
}

void members_read(Binary *binary, Dwarf_Die *die, Type *type)
{
    g_autoptr(GArray) drafts = g_array_new(false, false, sizeof(Draft));
    Dwarf_Die child;
    Draft draft;
    FOR_EACH_CHILD(child, die)
    {
        if (read_draft(binary, &child, type, &draft))
            g_array_append_val(drafts, draft);
    }
    g_array_sort(drafts, type->kind == KIND_STRUCT ? compare_places : compare_offsets);
    if (type->kind == KIND_STRUCT)
        remove_overlaps(drafts);

    Member *members = g_new(Member, drafts->len);
    g_ptr_array_add(debug_info_of(binary)->kept, members);
    type->is_empty = true;
    for (guint i = 0; i < drafts->len; i++) {
        Dwarf_Die *entry = &g_array_index(drafts, Draft, i).die;
        Member *member = &members[i];
        *member = g_array_index(drafts, Draft, i).member;
        if (member->type) {
            member->alignment = type_alignment_for(binary, entry, member->type);
        } else {
            member->type = type_opaque(binary, entry, member->size);
            member->alignment = alignment_within(member->offset, member->type->alignment);
        }
        type->is_empty &= member->type->is_empty;
        if (type->kind == KIND_UNION || i + 1 == drafts->len)
            type->is_flexible |= member->type->is_flexible;
    }
    type->alignment = alignment_within(type->size, MAX(type_stated_alignment(die), 1));
    settle_alignments(members, drafts, type);
    type->members = members;
    type->member_count = drafts->len;
}
