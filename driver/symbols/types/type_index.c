/* The named types of all units. Only the entries are listed, by their own names: a header's types
 * are repeated in every unit that includes it, and few of them are ever wanted. */
#include "driver/symbols/types/types_private.h"

#include "driver/symbols/names/signature.h"

#include <string.h>

static void index_entry(Dwarf_Die *die, Dwarf_Die *parent, void *index)
{
    const int tag = dwarf_tag(die);
    if (!tag_has_members(tag) && tag != DW_TAG_typedef && tag != DW_TAG_base_type &&
        tag != DW_TAG_enumeration_type)
        return;
    const char *name = dwarf_diename(die);
    if (!name || entry_flag(die, DW_AT_declaration) || dwarf_hasattr(die, DW_AT_signature))
        return;
    GArray *entries = g_hash_table_lookup(index, name);
    if (!entries) {
        entries = g_array_new(false, false, sizeof(Dwarf_Die));
        g_hash_table_insert(index, (void *)name, entries);
    }
    g_array_append_val(entries, *die);
}

GHashTable *type_index_of(Binary *binary)
{
    DebugInfo *info = debug_info_of(binary);
    if (!info->type_index) {
        info->type_index =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
        entries_visit_all(binary, index_entry, info->type_index);
    }
    return info->type_index;
}

/* What tells one type from another, or NULL if the entry gives none. */
static char *identity_of(Binary *binary, Dwarf_Die *die)
{
    BareType bare;
    if (!type_strip(binary, die, &bare))
        return NULL;
    if (!tag_has_members(dwarf_tag(&bare.die)) || entry_flag(&bare.die, DW_AT_declaration))
        return g_strdup_printf("%p", bare.die.addr);
    g_autofree char *layout = members_fingerprint(binary, &bare.die);
    return g_strjoin(" ", layout, entry_qualified_name(binary, &bare.namer), NULL);
}

/* Compilers differ over the names of numbers, such as "long" and "long int". */
static bool agree(const Type *a, const Type *b)
{
    return type_same(a, b) ||
           (a->kind == KIND_SCALAR && b->kind == KIND_SCALAR && a->size == b->size &&
            !g_str_has_prefix(a->name, "enum ") && !g_str_has_prefix(b->name, "enum "));
}

const Type *type_index_agreed(Binary *binary, GArray *entries, bool *differ)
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
    return type_index_agreed(binary, definitions, &differ);
}

const Type *type_index_resolve(Binary *binary, Dwarf_Die *declaration)
{
    const char *name =
        dwarf_diename(declaration) ? entry_qualified_name(binary, declaration) : NULL;
    /* What another unit has in its anonymous namespace is another type. */
    if (!name || strstr(name, ANONYMOUS_NAMESPACE))
        return NULL;
    GHashTable *definitions = debug_info_of(binary)->definitions;
    void *known;
    if (!g_hash_table_lookup_extended(definitions, name, NULL, &known)) {
        known = (void *)find_definition(binary, declaration, name);
        g_hash_table_insert(definitions, (void *)name, known);
    }
    const Type *type = known;
    const bool is_union = dwarf_tag(declaration) == DW_TAG_union_type;
    return type && (type->kind == KIND_UNION) == is_union ? type : NULL;
}
