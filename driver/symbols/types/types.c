/* Makes a Type of an entry, once. What it holds by value is made with it, and what it points to
 * only on demand, so the types of a sound program never lead back to themselves. */
#include "driver/symbols/types/types_private.h"

#include <string.h>

enum { DEPTH_LIMIT = 256, ALIAS_LIMIT = 256, DIMENSION_LIMIT = 64 };
enum { SCALAR_ALIGNMENT_LIMIT = 16, ALIGNMENT_LIMIT = 1 << 28 };

typedef struct {
    Type type;
    Binary *binary;
    Dwarf_Die die; /* cleared once `target` has been sought */
    const Type *target;
} Pointer;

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

static bool names_from_afar(Binary *binary, Dwarf_Die *alias, Dwarf_Die *type)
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
            bare->namer = bare->die;
        if (!bare->alignment)
            bare->alignment = type_stated_alignment(&bare->die);
        bare->is_atomic |= dwarf_tag(&bare->die) == DW_TAG_atomic_type;
        if (i == ALIAS_LIMIT || !entry_type(binary, &bare->die, &bare->die))
            return false;
    }
    if (!names_from_afar(binary, &bare->namer, &bare->die))
        bare->namer = bare->die;
    return true;
}

static bool is_fortran(int language)
{
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08;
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
    const bool fortran = is_fortran(entry_language(array));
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

static const Type *keep(Binary *binary, const Type *type)
{
    return debug_info_keep(binary, type, sizeof *type);
}

static const Type *make_scalar(Binary *binary, Dwarf_Die *die, uint64_t size, uint32_t alignment)
{
    const uint32_t stated = type_stated_alignment(die);
    if (size > TYPE_SIZE_LIMIT)
        return NULL;
    return keep(binary, &(Type){.kind = KIND_SCALAR,
                                .name = type_spell(binary, die, SPELL_BARE),
                                .size = size,
                                .alignment = stated ? stated : alignment_within(size, alignment)});
}

static uint8_t address_size(Dwarf_Die *die)
{
    Dwarf_Die root;
    uint8_t size = sizeof(uint64_t);
    dwarf_diecu(die, &root, &size, NULL);
    return size;
}

/* `named` is the entry that led to `die`. */
static const Type *read_scalar(Binary *binary, Dwarf_Die *named, Dwarf_Die *die)
{
    uint64_t size, encoding = 0;
    if (!entry_number(die, DW_AT_byte_size, &size)) {
        const Type *underlying = type_of(binary, die);
        if (!underlying)
            return NULL;
        size = underlying->size;
    }
    entry_number(die, DW_AT_encoding, &encoding);
    const uint64_t part = encoding == DW_ATE_complex_float ? size / 2 : size;
    const bool is_text = dwarf_tag(die) == DW_TAG_string_type;
    return make_scalar(binary, named, size,
                       is_text ? 1 : alignment_within(part, SCALAR_ALIGNMENT_LIMIT));
}

/* One to a function has an adjustment for `this` beside the address. */
static const Type *read_member_pointer(Binary *binary, Dwarf_Die *die)
{
    Dwarf_Die target;
    BareType bare;
    const bool is_method = entry_type(binary, die, &target) && type_strip(binary, &target, &bare) &&
                           dwarf_tag(&bare.die) == DW_TAG_subroutine_type;
    return make_scalar(binary, die, address_size(die) * (is_method ? 2 : 1), address_size(die));
}

static const Type *read_pointer(Binary *binary, Dwarf_Die *die)
{
    const Pointer pointer = {{.kind = KIND_POINTER,
                              .name = type_spell(binary, die, SPELL_BARE),
                              .size = address_size(die),
                              .alignment = address_size(die)},
                             binary,
                             *die};
    return debug_info_keep(binary, &pointer, sizeof pointer);
}

static const Type *read_array(Binary *binary, Dwarf_Die *die)
{
    /* With DW_AT_data_location the object is a descriptor, and the elements are elsewhere. */
    const Type *type = dwarf_hasattr(die, DW_AT_data_location) ? NULL : type_of(binary, die);
    if (!type)
        return NULL;
    const uint32_t alignment =
        MAX(type_alignment_for(binary, die, type), type_stated_alignment(die));
    g_autoptr(GArray) lengths = type_dimensions(die);
    for (guint i = lengths->len; i-- > 0;) {
        const uint64_t stated = g_array_index(lengths, uint64_t, i);
        const uint64_t length = stated == LENGTH_UNKNOWN ? 0 : stated;
        if (length && type->size > TYPE_SIZE_LIMIT / length)
            return NULL;
        uint64_t size = length * type->size;
        if (entry_flag(die, DW_AT_GNU_vector)) {
            entry_number(die, DW_AT_byte_size, &size); /* three lanes take the room of four */
            return size ? make_scalar(binary, die, size, ALIGNMENT_LIMIT) : NULL;
        }
        type = keep(binary, &(Type){.kind = KIND_ARRAY,
                                    .name = type_spell_row(binary, die, i),
                                    .size = size,
                                    .alignment = alignment,
                                    .is_flexible = !length || (type->is_flexible && !size),
                                    .element = type});
    }
    return type;
}

/* Rust's enums: which fields they have depends on their value. */
static bool has_variants(Dwarf_Die *die)
{
    Dwarf_Die child;
    return dwarf_child(die, &child) == 0 && dwarf_tag(&child) == DW_TAG_variant_part;
}

static const Type *read_struct(Binary *binary, Dwarf_Die *named, Dwarf_Die *die)
{
    if (entry_flag(die, DW_AT_declaration))
        return type_index_resolve(binary, die);
    Type type = {.kind = dwarf_tag(die) == DW_TAG_union_type ? KIND_UNION : KIND_STRUCT};
    if (!entry_number(die, DW_AT_byte_size, &type.size) || type.size > TYPE_SIZE_LIMIT)
        return NULL;
    if (has_variants(die))
        return make_scalar(binary, named, type.size, address_size(die));
    const SourceFrame source = entry_source(binary, die);
    type.name = type_spell(binary, named, SPELL_BARE);
    type.file = source.file;
    type.line = source.line;
    members_read(binary, die, &type);
    return keep(binary, &type);
}

static const Type *read_type(Binary *binary, BareType *bare)
{
    Dwarf_Die *die = &bare->die;
    switch (dwarf_tag(die)) {
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return read_struct(binary, &bare->namer, die);
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        return read_pointer(binary, die);
    case DW_TAG_array_type:
        return read_array(binary, die);
    case DW_TAG_ptr_to_member_type:
        return read_member_pointer(binary, die);
    case DW_TAG_unspecified_type:
        return g_strcmp0(dwarf_diename(die), "decltype(nullptr)") == 0
                   ? make_scalar(binary, die, address_size(die), address_size(die))
                   : NULL;
    case DW_TAG_base_type:
    case DW_TAG_enumeration_type:
    case DW_TAG_subrange_type:
    case DW_TAG_string_type:
        return read_scalar(binary, &bare->namer, die);
    default:
        return NULL;
    }
}

const Type *type_from_entry(Binary *binary, Dwarf_Die *die)
{
    DebugInfo *info = debug_info_of(binary);
    BareType bare;
    void *known = NULL;
    if (!type_strip(binary, die, &bare) ||
        g_hash_table_lookup_extended(info->types, bare.namer.addr, NULL, &known) ||
        info->type_depth == DEPTH_LIMIT)
        return known;
    /* A type that contains itself finds this. */
    g_hash_table_insert(info->types, bare.namer.addr, NULL);
    info->type_depth++;
    const Type *type = read_type(binary, &bare);
    info->type_depth--;
    g_hash_table_insert(info->types, bare.namer.addr, (void *)type);
    return type;
}

const Type *type_of(Binary *binary, Dwarf_Die *owner)
{
    Dwarf_Die die;
    return entry_type(binary, owner, &die) ? type_from_entry(binary, &die) : NULL;
}

const Type *type_opaque(Binary *binary, Dwarf_Die *owner, uint64_t size)
{
    Dwarf_Die die;
    const char *name =
        type_spell(binary, entry_type(binary, owner, &die) ? &die : NULL, SPELL_BARE);
    return keep(binary, &(Type){.kind = KIND_SCALAR,
                                .name = name,
                                .size = size,
                                .alignment = alignment_within(size, address_size(owner))});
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

const Type *type_target(const Type *pointer)
{
    if (pointer->kind != KIND_POINTER)
        return NULL;
    Pointer *whole = (Pointer *)pointer;
    if (whole->die.addr) {
        whole->target = type_of(whole->binary, &whole->die);
        whole->die.addr = NULL;
    }
    return whole->target;
}

static bool member_same(const Member *a, const Member *b)
{
    return a->offset == b->offset && a->bit_offset == b->bit_offset && a->bit_size == b->bit_size &&
           g_strcmp0(a->name, b->name) == 0;
}

bool type_same(const Type *a, const Type *b)
{
    if (a == b)
        return true;
    if (!a || !b || a->kind != b->kind || a->size != b->size ||
        a->member_count != b->member_count || strcmp(a->name, b->name) != 0)
        return false;
    for (uint32_t i = 0; i < a->member_count; i++)
        if (!member_same(&a->members[i], &b->members[i]))
            return false;
    return a->kind != KIND_ARRAY || type_same(a->element, b->element);
}
