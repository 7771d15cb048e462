/* The index lists only entries, under their unqualified names. A header's types are repeated in
 * every unit that includes it, and few of them are ever needed as Types. */
#include "driver/symbols/types/type_index.h"

#include "driver/symbols/dwarf/entries.h"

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
    static const BinaryTableKey key = {(GDestroyNotify)g_hash_table_unref};
    GHashTable *index = binary_table(binary, &key);
    if (!index) {
        index = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
        entries_visit_all(binary, index_entry, binary_attach(binary, &key, index));
    }
    return index;
}
