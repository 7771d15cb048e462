#include "driver/symbols/types/member_reader.h"

#include <inttypes.h>

#include "driver/symbols/types/struct_layout.h"
#include "driver/symbols/types/type_names.h"
#include "driver/symbols/types/variants.h"
#include "driver/symbols/types/virtual_bases.h"

const Type *type_opaque(Binary *binary, Dwarf_Die *owner, uint64_t size)
{
    Dwarf_Die die;
    const char *name =
        type_spell(binary, entry_type(binary, owner, &die) ? &die : NULL, SPELL_BARE);
    const Type type = {.kind = KIND_SCALAR,
                       .name = name,
                       .size = size,
                       .alignment = alignment_within(size, type_address_size(owner))};
    return debug_info_keep(binary, &type, sizeof type);
}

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
 * packing makes the field stick out of that unit. */
static uint64_t first_bit(const MemberReader *reader, Dwarf_Die *die, uint64_t offset,
                          uint64_t bit_size)
{
    uint64_t bit = 0, unit_size = 0;
    if (entry_number(die, DW_AT_data_bit_offset, &bit) ||
        !entry_number(die, DW_AT_bit_offset, &bit) ||
        binary_file(reader->binary)->header.e_ident[EI_DATA] == ELFDATA2MSB)
        return offset * 8 + bit;
    if (!entry_number(die, DW_AT_byte_size, &unit_size)) {
        const Type *type = reader->type_of(reader->binary, die);
        unit_size = type ? type->size : 0;
    }
    return (offset + unit_size) * 8 - bit - bit_size;
}

/* Fills in what can be told of a member without its type. Returns false if the member has no fixed
 * position in the object. */
static bool read_position(const MemberReader *reader, Dwarf_Die *die, Member *member)
{
    uint64_t offset, bit_size = 0;
    if (!is_data(die) || !read_byte_offset(die, &offset) || offset > TYPE_SIZE_LIMIT)
        return false;
    const bool is_bit_field = entry_number(die, DW_AT_bit_size, &bit_size);
    const uint64_t bit = first_bit(reader, die, offset, bit_size);
    *member = (Member){.name = dwarf_diename(die),
                       .offset = bit / 8,
                       .size = is_bit_field ? (bit % 8 + bit_size + 7) / 8 : 0,
                       .bit_offset = is_bit_field ? bit % 8 : 0,
                       .bit_size = (uint16_t)bit_size,
                       .is_base = dwarf_tag(die) == DW_TAG_inheritance,
                       .is_artificial = entry_flag(die, DW_AT_artificial)};
    return !is_bit_field || (member->name && bit_size > 0 && bit_size <= UINT16_MAX);
}

char *members_fingerprint(const MemberReader *reader, Dwarf_Die *die)
{
    uint64_t size = 0;
    entry_number(die, DW_AT_byte_size, &size);
    GString *text = g_string_new(dwarf_tag(die) == DW_TAG_union_type ? "union" : "struct");
    g_string_append_printf(text, " %" PRIu64, size);
    Dwarf_Die child;
    Member member;
    FOR_EACH_CHILD(child, die)
    {
        if (read_position(reader, &child, &member))
            g_string_append_printf(text, ";%s %" PRIu64 ".%u:%u", member.name ? member.name : "",
                                   member.offset, member.bit_offset, member.bit_size);
    }
    return g_string_free(text, false);
}

static bool read_member(const MemberReader *reader, Dwarf_Die *die, const Type *whole,
                        MemberEntry *entry)
{
    Member *member = &entry->member;
    if (!read_position(reader, die, member) || member->offset > whole->size)
        return false;
    Dwarf_Die type;
    entry->die = *die;
    member->type = reader->type_of(reader->binary, die);
    member->type_name = type_spell(
        reader->binary, entry_type(reader->binary, die, &type) ? &type : NULL, SPELL_AS_DECLARED);
    const uint64_t room = whole->size - member->offset;
    if (member->bit_size)
        return member->size <= room;
    member->size = member->type ? MIN(member->type->size, room) : room;
    if (member->is_base && member->type)
        member->size = MIN(member->size, virtual_bases_start(member->type));
    return !(member->is_base && member->type && member->type->is_empty);
}

static void read_virtual_bases(const MemberReader *reader, Dwarf_Die *die, Type *type,
                               GArray *entries)
{
    GArray *bases = g_array_new(false, false, sizeof(VirtualBase));
    Dwarf_Die child;
    FOR_EACH_CHILD(child, die)
    {
        if (dwarf_tag(&child) == DW_TAG_inheritance)
            virtual_bases_inherit(bases, reader->type_of(reader->binary, &child), !is_data(&child));
    }
    virtual_bases_place(bases, entries, die, type->size, type_address_size(die));
    type->virtual_base_count = bases->len;
    void *all = g_array_free(bases, false);
    g_ptr_array_add(debug_info_of(reader->binary)->allocations, all);
    type->virtual_bases = all;
}

bool members_have_variants(Dwarf_Die *die)
{
    Dwarf_Die child;
    return dwarf_child(die, &child) == 0 && dwarf_tag(&child) == DW_TAG_variant_part;
}

/* Adds a MemberEntry for each member among the entry's children. */
static void gather_members(const MemberReader *reader, Dwarf_Die *die, const Type *whole,
                           GArray *entries)
{
    Dwarf_Die child;
    MemberEntry entry;
    FOR_EACH_CHILD(child, die)
    {
        if (read_member(reader, &child, whole, &entry))
            g_array_append_val(entries, entry);
    }
}

static void gather_variants(const MemberReader *reader, Dwarf_Die *die, Type *whole,
                            GArray *entries)
{
    g_autoptr(GArray) variants = g_array_new(false, false, sizeof(Variant));
    bool are_all_known = true;
    Dwarf_Die part, child;
    dwarf_child(die, &part);
    gather_members(reader, &part, whole, entries);
    FOR_EACH_CHILD(child, &part)
    {
        if (dwarf_tag(&child) != DW_TAG_variant)
            continue;
        const guint first = entries->len;
        gather_members(reader, &child, whole, entries);
        Variant variant = {
            first < entries->len ? g_array_index(entries, MemberEntry, first).member.type : NULL,
            .is_default = !dwarf_hasattr(&child, DW_AT_discr_value)};
        are_all_known &=
            variant.type && !dwarf_hasattr(&child, DW_AT_discr_list) &&
            (variant.is_default || entry_number(&child, DW_AT_discr_value, &variant.tag));
        g_array_append_val(variants, variant);
    }
    if (variants_flatten(reader->binary, entries) && are_all_known) {
        whole->variants =
            debug_info_keep(reader->binary, variants->data, variants->len * sizeof(Variant));
        whole->variant_count = variants->len;
    }
}

void members_read(const MemberReader *reader, Dwarf_Die *die, Type *type)
{
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(MemberEntry));
    if (members_have_variants(die))
        gather_variants(reader, die, type, entries);
    else
        gather_members(reader, die, type, entries);
    struct_layout_order(entries, type->kind);
    read_virtual_bases(reader, die, type, entries);

    Member *members = g_new(Member, entries->len);
    g_ptr_array_add(debug_info_of(reader->binary)->allocations, members);
    type->is_empty = true;
    for (guint i = 0; i < entries->len; i++) {
        Dwarf_Die *member_die = &g_array_index(entries, MemberEntry, i).die;
        Member *member = &members[i];
        *member = g_array_index(entries, MemberEntry, i).member;
        if (member->type) {
            member->alignment = type_alignment_for(reader->binary, member_die, member->type);
        } else {
            member->type = type_opaque(reader->binary, member_die, member->size);
            member->alignment = alignment_within(member->offset, member->type->alignment);
        }
        type->is_empty &= member->type->is_empty;
        if (type->kind == KIND_UNION || i + 1 == entries->len)
            type->is_flexible |= member->type->is_flexible;
    }
    type->alignment = alignment_within(type->size, MAX(type_stated_alignment(die), 1));
    struct_layout_align(members, entries, type);
    type->members = members;
    type->member_count = entries->len;
}
