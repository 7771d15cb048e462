/* An index has a row for each unit and a column for each section, which give the unit's part of the
 * section. A type unit shares its other parts with the compilation unit that it came with. Only the
 * strings are not divided: the package has one table of them for all units. */
#include "driver/symbols/files/dwarf_package.h"

#include <string.h>

enum { GNU_VERSION = 2, COLUMN_LIMIT = 9, NONE = DEBUG_SECTION_COUNT };

/* This maps an index's section numbers to sections, for DWARF 4 and 5. Macros are left out. */
static const uint8_t COLUMNS[2][COLUMN_LIMIT] = {
    {NONE, DEBUG_INFO, DEBUG_TYPES, DEBUG_ABBREV, DEBUG_LINE, DEBUG_LOC, DEBUG_STR_OFFSETS, NONE,
     NONE},
    {NONE, DEBUG_INFO, NONE, DEBUG_ABBREV, DEBUG_LINE, DEBUG_LOCLISTS, DEBUG_STR_OFFSETS, NONE,
     DEBUG_RNGLISTS},
};

typedef struct {
    uint64_t id;
    struct {
        uint32_t offset, size;
    } parts[DEBUG_SECTION_COUNT];
} IndexRow;

struct DwarfPackage {
    ElfFile *file;
    DwarfSections *sections;
    bool is_gnu;
    GArray *units, *type_units; /* IndexRow */
    GHashTable *by_id;          /* This maps a unit's id to its row of `units`. */
    /* This maps an offset of abbreviations to a GPtrArray of the rows of `type_units` that use
     * them. */
    GHashTable *by_abbreviations;
};

/* Returns no rows if the index is absent or damaged. */
static GArray *read_index(DwarfPackage *package, DebugSection which)
{
    GArray *rows = g_array_new(false, true, sizeof(IndexRow));
    ByteCursor index = dwarf_sections_cursor(package->sections, which);
    const bool is_gnu = cursor_unsigned(&index, 4) == GNU_VERSION;
    const uint64_t columns = cursor_unsigned(&index, 4), count = cursor_unsigned(&index, 4);
    const uint64_t slots = cursor_unsigned(&index, 4);
    if (columns == 0 || columns > COLUMN_LIMIT)
        return rows;
    ByteCursor ids = cursor_take(&index, slots * 8), numbers = cursor_take(&index, slots * 4);
    const ByteCursor heading = cursor_take(&index, columns * 4);
    ByteCursor offsets = cursor_take(&index, count * columns * 4);
    ByteCursor sizes = cursor_take(&index, count * columns * 4);
    if (index.failed)
        return rows;

    package->is_gnu = is_gnu;
    g_array_set_size(rows, (guint)count);
    for (uint64_t slot = 0; slot < slots; slot++) {
        const uint64_t id = cursor_unsigned(&ids, 8), number = cursor_unsigned(&numbers, 4);
        if (number >= 1 && number <= count)
            g_array_index(rows, IndexRow, number - 1).id = id;
    }
    for (guint i = 0; i < rows->len; i++) {
        for (ByteCursor column = heading; cursor_left(&column) > 0;) {
            const uint64_t number = cursor_unsigned(&column, 4);
            const uint64_t offset = cursor_unsigned(&offsets, 4), size = cursor_unsigned(&sizes, 4);
            const uint8_t section = number < COLUMN_LIMIT ? COLUMNS[!is_gnu][number] : NONE;
            if (section == NONE)
                continue;
            g_array_index(rows, IndexRow, i).parts[section].offset = (uint32_t)offset;
            g_array_index(rows, IndexRow, i).parts[section].size = (uint32_t)size;
        }
    }
    return rows;
}

static void *abbreviations_key(const IndexRow *row)
{
    return GUINT_TO_POINTER(row->parts[DEBUG_ABBREV].offset);
}

DwarfPackage *dwarf_package_open(const char *path)
{
    g_autoptr(ElfFile) file = elf_file_open(path, NULL);
    g_autoptr(DwarfSections) sections = file ? dwarf_sections_read(file) : NULL;
    if (!sections || !sections->bytes[DEBUG_CU_INDEX])
        return NULL;
    DwarfPackage *package = g_new(DwarfPackage, 1);
    *package = (DwarfPackage){
        .file = g_steal_pointer(&file),
        .sections = g_steal_pointer(&sections),
        .by_id = g_hash_table_new(g_int64_hash, g_int64_equal),
        .by_abbreviations =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
    };
    package->type_units = read_index(package, DEBUG_TU_INDEX);
    package->units = read_index(package, DEBUG_CU_INDEX);
    for (guint i = 0; i < package->units->len; i++) {
        IndexRow *row = &g_array_index(package->units, IndexRow, i);
        g_hash_table_insert(package->by_id, &row->id, row);
        g_hash_table_insert(package->by_abbreviations, abbreviations_key(row), g_ptr_array_new());
    }
    for (guint i = 0; i < package->type_units->len; i++) {
        IndexRow *row = &g_array_index(package->type_units, IndexRow, i);
        GPtrArray *group = g_hash_table_lookup(package->by_abbreviations, abbreviations_key(row));
        if (group)
            g_ptr_array_add(group, row);
    }
    return package;
}

void dwarf_package_free(DwarfPackage *package)
{
    g_hash_table_unref(package->by_abbreviations);
    g_hash_table_unref(package->by_id);
    g_array_unref(package->type_units);
    g_array_unref(package->units);
    dwarf_sections_free(package->sections);
    elf_file_free(package->file);
    g_free(package);
}

static ByteCursor part_of(const DwarfPackage *package, const IndexRow *row, DebugSection which)
{
    ByteCursor section = dwarf_sections_cursor(package->sections, which);
    cursor_take(&section, row->parts[which].offset);
    return cursor_take(&section, row->parts[which].size);
}

/* Gives the unit a table of only its own strings, since the package's table may take gigabytes. */
static void extract_strings(const DwarfPackage *package, const IndexRow *row, size_t offset_size,
                            DwarfSections *split)
{
    ByteCursor offsets = part_of(package, row, DEBUG_STR_OFFSETS);
    const uint8_t *start = offsets.at;
    const size_t size = cursor_left(&offsets);
    uint8_t *copy = g_memdup2(start, size);
    /* DWARF 5 has a header: a length, a version and padding. */
    if (!package->is_gnu) {
        offsets = cursor_take_unit(&offsets, &offset_size);
        cursor_take(&offsets, 4);
    }
    GString *strings = g_string_new(NULL);
    while (cursor_left(&offsets) >= offset_size) {
        cursor_encode(&offsets, copy + (offsets.at - start), offset_size, strings->len);
        ByteCursor string = dwarf_sections_cursor(package->sections, DEBUG_STR);
        cursor_take(&string, cursor_unsigned(&offsets, offset_size));
        const char *text = (const char *)string.at;
        g_string_append_len(strings, text, (gssize)strnlen(text, cursor_left(&string)));
        g_string_append_c(strings, '\0');
    }
    dwarf_sections_set(split, DEBUG_STR_OFFSETS, g_bytes_new_take(copy, size));
    dwarf_sections_set(split, DEBUG_STR, g_string_free_to_bytes(strings));
}

DwarfSections *dwarf_package_extract(const DwarfPackage *package, uint64_t id, size_t offset_size)
{
    const IndexRow *row = g_hash_table_lookup(package->by_id, &id);
    if (!row)
        return NULL;
    DwarfSections *split = dwarf_sections_new(package->file);
    for (DebugSection which = 0; which < DEBUG_SECTION_COUNT; which++)
        dwarf_sections_append(split, which, part_of(package, row, which));
    extract_strings(package, row, offset_size, split);

    const GPtrArray *types = g_hash_table_lookup(package->by_abbreviations, abbreviations_key(row));
    const DebugSection home = package->is_gnu ? DEBUG_TYPES : DEBUG_INFO;
    for (guint i = 0; i < types->len; i++)
        dwarf_sections_append(split, home, part_of(package, types->pdata[i], home));
    return split;
}
