#include "driver/symbols/types/type_entries.h"

enum { ALIAS_LIMIT = 256, DIMENSION_LIMIT = 64 };

static bool is_alias(int tag)
{
    return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
           tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type ||
           tag == DW_TAG_immutable_type || tag == DW_TAG_template_alias;
}

uint32_t type_stated_alignment(Dwarf_Die *die)
{
    uint64_t stated = 0;
    entry_number(die, DW_AT_alignment, &stated);
    return stated ? alignment_within(stated, ALIGNMENT_LIMIT) : 0;
}

static bool is_named_by_other_unit(Binary *binary, Dwarf_Die *alias, Dwarf_Die *type)
{
    const int tag = dwarf_tag(type);
    Dwarf_Die scope;
    return alias->addr && alias->cu != type->cu &&
           (tag_has_members(tag) || tag == DW_TAG_enumeration_type) &&
           !entry_qualified_name(binary, type) &&
           !(entry_scope(binary, alias, &scope) && tag_has_members(dwarf_tag(&scope)));
}

bool type_strip(Binary *binary, Dwarf_Die *die, BareType *bare)
{
    if (!die)
        return false;
    *bare = (BareType){.die = *die};
    for (int i = 0; is_alias(dwarf_tag(&bare->die)); i++) {
        if (dwarf_tag(&bare->die) == DW_TAG_typedef)
            bare->naming_entry = bare->die;
        if (!bare->alignment)
            bare->alignment = type_stated_alignment(&bare->die);
        bare->is_atomic |= dwarf_tag(&bare->die) == DW_TAG_atomic_type;
        if (i == ALIAS_LIMIT || !entry_type(binary, &bare->die, &bare->die))
            return false;
    }
    if (!is_named_by_other_unit(binary, &bare->naming_entry, &bare->die))
        bare->naming_entry = bare->die;
    return true;
}

static uint64_t length_of(Dwarf_Die *range, uint64_t lower)
{
    uint64_t length = LENGTH_UNKNOWN, upper;
    if (!entry_number(range, DW_AT_count, &length) &&
        entry_number(range, DW_AT_upper_bound, &upper) &&
        (entry_number(range, DW_AT_lower_bound, &lower) ||
         !dwarf_hasattr(range, DW_AT_lower_bound)))
        length = upper - lower + 1;
    return length <= TYPE_SIZE_LIMIT ? length : LENGTH_UNKNOWN;
}

GArray *type_dimensions(Dwarf_Die *array)
{
    GArray *lengths = g_array_new(false, false, sizeof(uint64_t));
    /* Fortran counts from 1, and its first index is the one that varies fastest. */
    const bool fortran = scopes_language_is_fortran(entry_language(array));
    Dwarf_Die range;
    FOR_EACH_CHILD(range, array)
    {
        if (dwarf_tag(&range) != DW_TAG_subrange_type || lengths->len == DIMENSION_LIMIT)
            continue;
        const uint64_t length = length_of(&range, fortran ? 1 : 0);
        g_array_insert_val(lengths, fortran ? 0 : lengths->len, length);
    }
    if (lengths->len == 0)
        g_array_append_vals(lengths, &(uint64_t){LENGTH_UNKNOWN}, 1);
    return lengths;
}

uint8_t type_address_size(Dwarf_Die *die)
{
    Dwarf_Die root;
    uint8_t size = sizeof(uint64_t);
    dwarf_diecu(die, &root, &size, NULL);
    return size;
}
