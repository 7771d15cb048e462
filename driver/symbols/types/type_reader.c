/* Each entry's Type is made once. The types that it holds by value are made with it, but a
 * pointer's target only on demand, so the types of a valid program never lead back to
 * themselves. */
#include "driver/symbols/types/type_reader.h"

#include <string.h>

#include "driver/symbols/dwarf/scopes.h"
#include "driver/symbols/names/signature.h"
#include "driver/symbols/types/member_reader.h"
#include "driver/symbols/types/struct_layout.h"
#include "driver/symbols/types/type_entries.h"
#include "driver/symbols/types/type_index.h"
#include "driver/symbols/types/type_names.h"
#include "driver/symbols/types/type_origin.h"

enum { DEPTH_LIMIT = 256 };

/* Both tables hold NULL for what is known to give no type. */
typedef struct {
    GHashTable *types;       /* The key is the address of an entry. */
    GHashTable *definitions; /* The key is the qualified name of a declared type. */
    int depth;               /* This many types are being read, one within another. */
} TypeCache;

typedef struct {
    Type type;
    Binary *binary;
    Dwarf_Die die; /* The entry is cleared once `target` has been sought. */
    const Type *target;
} PointerType;

static const Type *type_from_entry(Binary *binary, Dwarf_Die *die);

static void free_cache(void *data)
{
    TypeCache *cache = data;
    g_hash_table_unref(cache->types);
    g_hash_table_unref(cache->definitions);
    g_free(cache);
}

static TypeCache *cache_of(Binary *binary)
{
    static const BinaryTableKey key = {free_cache};
    TypeCache *cache = binary_table(binary, &key);
    if (!cache) {
        cache = binary_attach(binary, &key, g_new(TypeCache, 1));
        *cache =
            (TypeCache){g_hash_table_new(NULL, NULL), g_hash_table_new(g_str_hash, g_str_equal)};
    }
    return cache;
}

static const Type *keep_type(Binary *binary, const Type *type)
{
    return debug_info_keep(binary, type, sizeof *type);
}

static const Type *make_scalar(Binary *binary, Dwarf_Die *die, uint64_t size, uint32_t alignment)
{
    const uint32_t stated = type_stated_alignment(die);
    if (size > TYPE_SIZE_LIMIT)
        return NULL;
    uint64_t encoding = 0;
    entry_number(die, DW_AT_encoding, &encoding);
    return keep_type(
        binary, &(Type){.kind = KIND_SCALAR,
                        .is_floating = encoding == DW_ATE_float || encoding == DW_ATE_complex_float,
                        .name = type_spell(binary, die, SPELL_BARE),
                        .size = size,
                        .alignment = stated ? stated : alignment_within(size, alignment)});
}

/* `named` is the entry that gives the type its name. */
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

/* A pointer to a member function has an adjustment for `this` beside the address. */
static const Type *read_member_pointer(Binary *binary, Dwarf_Die *die)
{
    Dwarf_Die target;
    BareType bare;
    const bool is_method = entry_type(binary, die, &target) && type_strip(binary, &target, &bare) &&
                           dwarf_tag(&bare.die) == DW_TAG_subroutine_type;
    return make_scalar(binary, die, type_address_size(die) * (is_method ? 2 : 1),
                       type_address_size(die));
}

static const Type *read_pointer(Binary *binary, Dwarf_Die *die)
{
    const PointerType pointer = {{.kind = KIND_POINTER,
                                  .name = type_spell(binary, die, SPELL_BARE),
                                  .size = type_address_size(die),
                                  .alignment = type_address_size(die)},
                                 binary,
                                 *die};
    return debug_info_keep(binary, &pointer, sizeof pointer);
}

/* Fortran's allocatable and assumed-shape arrays are descriptors, whose elements are elsewhere.
 * DWARF gives no size for them, so this takes gfortran's: the elements' address, three more words
 * and eight bytes, and then three words for each dimension. */
static const Type *read_descriptor(Binary *binary, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    const Type *element = type_of(binary, die);
    if (!element || !dwarf_attr(die, DW_AT_data_location, &attribute) ||
        dwarf_getlocation(&attribute, &operations, &count) != 0 || count != 2 ||
        operations[0].atom != DW_OP_push_object_address || operations[1].atom != DW_OP_deref)
        return NULL;
    const uint8_t word = type_address_size(die);
    g_autoptr(GArray) lengths = type_dimensions(die);
    const uint64_t rest = (3 + 3 * (uint64_t)lengths->len) * word + 8;
    g_autofree char *text = g_strconcat(element->name, " *", NULL);
    const char *name = g_string_chunk_insert_const(binary_strings(binary), text);
    const PointerType pointer = {{KIND_POINTER, name, word, word}, binary, *die};
    const Type *bounds = keep_type(binary, &(Type){KIND_SCALAR, "bounds", rest, word});
    /* The address has no name, so that a heap block is named after the array alone. */
    const Member members[] = {
        {NULL, debug_info_keep(binary, &pointer, sizeof pointer), name, 0, word, word},
        {"(bounds)", bounds, bounds->name, word, rest, word}};
    g_autofree char *title =
        g_strconcat("descriptor of ", type_spell(binary, die, SPELL_BARE), NULL);
    return keep_type(binary, &(Type){KIND_STRUCT,
                                     g_string_chunk_insert_const(binary_strings(binary), title),
                                     word + rest, word,
                                     .members = debug_info_keep(binary, members, sizeof members),
                                     .member_count = G_N_ELEMENTS(members), .is_library = true});
}

static const Type *read_array(Binary *binary, Dwarf_Die *die)
{
    if (dwarf_hasattr(die, DW_AT_data_location))
        return read_descriptor(binary, die);
    const Type *type = type_of(binary, die);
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
            /* A vector of three lanes takes the room of four. */
            entry_number(die, DW_AT_byte_size, &size);
            return size ? make_scalar(binary, die, size, ALIGNMENT_LIMIT) : NULL;
        }
        type = keep_type(binary, &(Type){.kind = KIND_ARRAY,
                                         .name = type_spell_row(binary, die, i),
                                         .size = size,
                                         .alignment = alignment,
                                         .is_flexible = !length || (type->is_flexible && !size),
                                         .element = type});
    }
    return type;
}

/* Returns text that tells one type from another, or NULL if the entry gives no type. */
static char *identity_of(Binary *binary, Dwarf_Die *die)
{
    BareType bare;
    if (!type_strip(binary, die, &bare))
        return NULL;
    if (!tag_has_members(dwarf_tag(&bare.die)) || entry_flag(&bare.die, DW_AT_declaration))
        return g_strdup_printf("%p", bare.die.addr);
    g_autofree char *layout = members_fingerprint(&(MemberReader){binary, type_of}, &bare.die);
    return g_strjoin(" ", layout, entry_qualified_name(binary, &bare.naming_entry), NULL);
}

/* Compilers differ over the names of numeric types, such as "long" and "long int". */
static bool agree(const Type *a, const Type *b)
{
    return type_same(a, b) ||
           (a->kind == KIND_SCALAR && b->kind == KIND_SCALAR && a->size == b->size &&
            !g_str_has_prefix(a->name, "enum ") && !g_str_has_prefix(b->name, "enum "));
}

const Type *type_common_definition(Binary *binary, GArray *entries, bool *differ)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const Type *first = NULL;
    *differ = false;
    for (guint i = 0; i < entries->len && !*differ; i++) {
        Dwarf_Die *die = &g_array_index(entries, Dwarf_Die, i);
        char *identity = identity_of(binary, die);
        const Type *type =
            identity && g_hash_table_add(seen, identity) ? type_from_entry(binary, die) : NULL;
        *differ = first && type && !agree(first, type);
        first = first ? first : type;
    }
    return *differ ? NULL : first;
}

static const Type *find_definition(Binary *binary, Dwarf_Die *declaration, const char *name)
{
    GArray *named = g_hash_table_lookup(type_index_of(binary), dwarf_diename(declaration));
    g_autoptr(GArray) definitions = g_array_new(false, false, sizeof(Dwarf_Die));
    for (guint i = 0; named && i < named->len; i++) {
        Dwarf_Die *die = &g_array_index(named, Dwarf_Die, i);
        if (tag_has_members(dwarf_tag(die)) &&
            g_strcmp0(entry_qualified_name(binary, die), name) == 0)
            g_array_append_val(definitions, *die);
    }
    bool differ;
    return type_common_definition(binary, definitions, &differ);
}

/* Returns the type that a declaration stands for, if all the definitions of its name agree. */
static const Type *resolve_declaration(Binary *binary, Dwarf_Die *declaration)
{
    const char *name =
        dwarf_diename(declaration) ? entry_qualified_name(binary, declaration) : NULL;
    /* A type in another unit's anonymous namespace is a different type. */
    if (!name || strstr(name, ANONYMOUS_NAMESPACE))
        return NULL;
    GHashTable *definitions = cache_of(binary)->definitions;
    void *known;
    if (!g_hash_table_lookup_extended(definitions, name, NULL, &known)) {
        known = (void *)find_definition(binary, declaration, name);
        g_hash_table_insert(definitions, (void *)name, known);
    }
    const Type *type = known;
    const bool is_union = dwarf_tag(declaration) == DW_TAG_union_type;
    return type && (type->kind == KIND_UNION) == is_union ? type : NULL;
}

/* libstdc++ declares the element in a container's node as raw bytes. Returns the type that such a
 * buffer is for, or NULL if the struct is something else. */
static const Type *read_buffer(Binary *binary, Dwarf_Die *die, const Type *buffer)
{
    if (!g_str_has_prefix(buffer->name, "struct __gnu_cxx::__aligned_membuf<") &&
        !g_str_has_prefix(buffer->name, "struct __gnu_cxx::__aligned_buffer<"))
        return NULL;
    const Type *held = type_first_parameter(binary, die);
    return held && held->size == buffer->size ? held : NULL;
}

/* Tells whether a Rust enum has no more than one field, which is also its tag. */
static bool is_one_number(const Type *type)
{
    const Member *members = type->members;
    return type->member_count < 2 ||
           (type->member_count == 2 && members[0].offset == members[1].offset &&
            members[0].size == members[1].size);
}

static const Type *read_struct(Binary *binary, Dwarf_Die *named, Dwarf_Die *die)
{
    if (entry_flag(die, DW_AT_declaration))
        return resolve_declaration(binary, die);
    Type type = {.kind = dwarf_tag(die) == DW_TAG_union_type ? KIND_UNION : KIND_STRUCT};
    if (!entry_number(die, DW_AT_byte_size, &type.size) || type.size > TYPE_SIZE_LIMIT)
        return NULL;
    if (members_have_variants(die))
        type.kind = KIND_UNION;
    const SourceFrame source = entry_source(binary, die);
    type.name = type_spell(binary, named, SPELL_BARE);
    const Type *held = read_buffer(binary, die, &type);
    if (held)
        return held;
    type.file = source.file;
    type.line = source.line;
    members_read(&(MemberReader){binary, type_of}, die, &type);
    /* An enum such as Option<&T> is no more than one number. */
    if (members_have_variants(die) && is_one_number(&type) && type.size <= type_address_size(die))
        return make_scalar(binary, named, type.size, type_address_size(die));
    type_origin_find(binary, die, &type);
    return keep_type(binary, &type);
}

static const Type *read_type(Binary *binary, BareType *bare)
{
    Dwarf_Die *die = &bare->die;
    switch (dwarf_tag(die)) {
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return read_struct(binary, &bare->naming_entry, die);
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
                   ? make_scalar(binary, die, type_address_size(die), type_address_size(die))
                   : NULL;
    case DW_TAG_base_type:
    case DW_TAG_enumeration_type:
    case DW_TAG_subrange_type:
    case DW_TAG_string_type:
        return read_scalar(binary, &bare->naming_entry, die);
    default:
        return NULL;
    }
}

/* Returns NULL for void, a function, a struct that is defined nowhere, or a damaged entry. */
static const Type *type_from_entry(Binary *binary, Dwarf_Die *die)
{
    TypeCache *cache = cache_of(binary);
    BareType bare;
    void *known = NULL;
    if (!type_strip(binary, die, &bare) ||
        g_hash_table_lookup_extended(cache->types, bare.naming_entry.addr, NULL, &known) ||
        cache->depth == DEPTH_LIMIT)
        return known;
    /* A damaged type that contains itself finds this NULL, which ends the recursion. */
    g_hash_table_insert(cache->types, bare.naming_entry.addr, NULL);
    cache->depth++;
    const Type *type = read_type(binary, &bare);
    cache->depth--;
    g_hash_table_insert(cache->types, bare.naming_entry.addr, (void *)type);
    return type;
}

const Type *type_of(Binary *binary, Dwarf_Die *owner)
{
    Dwarf_Die die;
    return entry_type(binary, owner, &die) ? type_from_entry(binary, &die) : NULL;
}

const Type *type_first_parameter(Binary *binary, Dwarf_Die *die)
{
    Dwarf_Die child;
    FOR_EACH_CHILD(child, die)
    {
        if (dwarf_tag(&child) == DW_TAG_template_type_parameter)
            return type_of(binary, &child);
    }
    return NULL;
}

const Type *type_target(const Type *pointer)
{
    if (pointer->kind != KIND_POINTER)
        return NULL;
    PointerType *whole = (PointerType *)pointer;
    if (whole->die.addr) {
        whole->target = type_of(whole->binary, &whole->die);
        whole->die.addr = NULL;
    }
    return whole->target;
}
