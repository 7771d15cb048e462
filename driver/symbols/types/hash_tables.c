/* A table of the hashbrown library has a power of two of buckets, and then a control byte for each
 * and for one more group of them. */
#include "driver/symbols/types/hash_tables.h"

#include <inttypes.h>
#include <string.h>

#include "driver/symbols/dwarf/entries.h"
#include "driver/symbols/types/type_reader.h"

/* A group has as many control bytes as the processor compares at once. */
enum { SMALLEST_GROUP = 4, LARGEST_GROUP = 16 };

void hash_table_search(HashTableSearch *search, Binary *binary, uint64_t address)
{
    g_autoptr(GArray) scopes = scopes_at(binary, address);
    for (guint i = 0; !search->bucket && i < scopes->len; i++) {
        Dwarf_Die *scope = &g_array_index(scopes, Dwarf_Die, i);
        if (entry_language(scope) != DW_LANG_Rust)
            return;
        Dwarf_Die function = scopes_declaration(scope);
        const char *name = entry_qualified_name(binary, &function);
        if (!name)
            continue;
        search->is_table |= g_str_has_prefix(name, "hashbrown::raw::RawTableInner::");
        if (search->is_table && g_str_has_prefix(name, "hashbrown::raw::RawTable<")) {
            search->bucket = type_first_parameter(binary, &function);
            search->binary = binary;
        }
    }
}

static const Type *make_table(Binary *binary, const Type *bucket, uint64_t count, uint64_t start,
                              uint64_t size)
{
    static const Type byte = {KIND_SCALAR, "u8", 1, 1};
    const char *entry =
        bucket->name + (g_str_has_prefix(bucket->name, "struct ") ? strlen("struct ") : 0);
    g_autofree char *name =
        g_strdup_printf("struct hashbrown::Table<%s, %" PRIu64 ">", entry, count);
    g_autofree char *row = g_strdup_printf("%s[%" PRIu64 "]", bucket->name, count);
    GStringChunk *strings = binary_strings(binary);
    const Type arrays[] = {{KIND_ARRAY, g_string_chunk_insert_const(strings, row),
                            count * bucket->size, bucket->alignment, .element = bucket},
                           {KIND_ARRAY, "u8[]", size - start, 1, .element = &byte}};
    const Type *kept = debug_info_keep(binary, arrays, sizeof arrays);
    const Member members[] = {
        {"buckets", &kept[0], kept[0].name, start - kept[0].size, kept[0].size, bucket->alignment},
        {"control", &kept[1], kept[1].name, start, kept[1].size, 1}};
    const Type table = {KIND_STRUCT,
                        g_string_chunk_insert_const(strings, name),
                        size,
                        1,
                        .members = debug_info_keep(binary, members, sizeof members),
                        .member_count = G_N_ELEMENTS(members),
                        .is_library = true};
    return debug_info_keep(binary, &table, sizeof table);
}

const Type *hash_table_type(const HashTableSearch *search, uint64_t size)
{
    const Type *bucket = search->bucket;
    if (!bucket || bucket->size == 0)
        return NULL;
    for (uint64_t group = LARGEST_GROUP; group >= SMALLEST_GROUP; group /= 2) {
        const uint64_t alignment = MAX(bucket->alignment, group);
        for (uint64_t count = 1; count <= size / bucket->size; count *= 2) {
            const uint64_t start = (count * bucket->size + alignment - 1) / alignment * alignment;
            if (start + count + group == size)
                return make_table(search->binary, bucket, count, start, size);
        }
    }
    return NULL;
}
