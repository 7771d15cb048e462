/* DWARF 5's references and GNU's have the same values, so only the abbreviations need rewriting.
 * The code of GNU's form is a byte longer, though, which moves the tables that the units' headers
 * point to. */
#include "driver/symbols/files/supplement.h"

#include <dwarf.h>
#include <string.h>

static const char *read_string(ByteCursor *cursor)
{
    const char *start = (const char *)cursor->at;
    cursor_take(cursor, strnlen(start, cursor_left(cursor)) + 1);
    return start;
}

bool supplement_read_link(const ElfFile *file, SupplementLink *link)
{
    const ElfSection *standard = elf_file_dwarf_section(file, "sup");
    const ElfSection *section =
        standard ? standard : elf_file_section_named(file, ".gnu_debugaltlink");
    ByteCursor cursor = elf_file_cursor(file, section);
    if (standard)
        cursor_take(&cursor, 3); /* Skip version and is_supplementary. */
    const char *path = read_string(&cursor);
    const ByteCursor id =
        cursor_take(&cursor, standard ? cursor_leb128(&cursor, false) : cursor_left(&cursor));
    *link = (SupplementLink){path, id.at, cursor_left(&id), standard != NULL};
    return !cursor.failed;
}

static uint64_t copy_number(ByteCursor *in, GByteArray *out)
{
    const uint8_t *start = in->at;
    const uint64_t value = cursor_leb128(in, false);
    g_byte_array_append(out, start, (guint)(in->at - start));
    return value;
}

/* Copies the table of abbreviations at the cursor (DWARF 5, section 7.5.3). */
static void copy_table(ByteCursor in, GByteArray *out)
{
    static const uint8_t gnu_form[] = {(DW_FORM_GNU_ref_alt & 0x7f) | 0x80,
                                       DW_FORM_GNU_ref_alt >> 7};
    while (copy_number(&in, out) != 0) {
        copy_number(&in, out); /* Copy the tag. */
        copy_number(&in, out); /* Copy the flag for children. */
        for (uint64_t attribute = 1, form = 1; attribute || form;) {
            attribute = copy_number(&in, out);
            form = copy_number(&in, out);
            if (form == DW_FORM_implicit_const)
                copy_number(&in, out);
            if (form == DW_FORM_ref_sup4 || form == DW_FORM_ref_sup8) {
                g_byte_array_set_size(out, out->len - 1);
                g_byte_array_append(out, gnu_form, sizeof gnu_form);
            }
        }
    }
}

typedef struct {
    ByteCursor old_tables;
    GByteArray *tables;
    GHashTable *offsets; /* This maps an old table's offset to that of its copy. */
} Rewrite;

static uint64_t copied_offset(Rewrite *rewrite, uint64_t old)
{
    void *offset;
    if (!g_hash_table_lookup_extended(rewrite->offsets, GSIZE_TO_POINTER(old), NULL, &offset)) {
        offset = GSIZE_TO_POINTER(rewrite->tables->len);
        g_hash_table_insert(rewrite->offsets, GSIZE_TO_POINTER(old), offset);
        ByteCursor table = rewrite->old_tables;
        cursor_take(&table, old);
        copy_table(table, rewrite->tables);
    }
    return GPOINTER_TO_SIZE(offset);
}

static void rewrite_headers(Rewrite *rewrite, DwarfSections *sections, DebugSection which)
{
    ByteCursor units = dwarf_sections_cursor(sections, which);
    const uint8_t *start = units.at;
    const size_t size = cursor_left(&units);
    uint8_t *copy = g_memdup2(start, size);
    while (cursor_left(&units) > 0) {
        size_t offset_size;
        ByteCursor header = cursor_take_unit(&units, &offset_size);
        if (cursor_unsigned(&header, 2) >= 5)
            cursor_take(&header, 2); /* Skip unit_type and address_size. */
        uint8_t *field = copy + (header.at - start);
        const uint64_t old = cursor_unsigned(&header, offset_size);
        if (!header.failed)
            cursor_encode(&header, field, offset_size, copied_offset(rewrite, old));
    }
    dwarf_sections_set(sections, which, g_bytes_new_take(copy, size));
}

void supplement_rewrite_forms(DwarfSections *sections)
{
    g_autoptr(GHashTable) offsets = g_hash_table_new(NULL, NULL);
    Rewrite rewrite = {dwarf_sections_cursor(sections, DEBUG_ABBREV), g_byte_array_new(), offsets};
    rewrite_headers(&rewrite, sections, DEBUG_INFO);
    rewrite_headers(&rewrite, sections, DEBUG_TYPES);
    dwarf_sections_set(sections, DEBUG_ABBREV, g_byte_array_free_to_bytes(rewrite.tables));
}
