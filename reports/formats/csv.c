/* The output is always one header and its rows. Several tables share a header that has all their
 * keys, after a column that names each row's table. Warnings go in further columns, which exist
 * only when needed, because a comment line would break most readers. */
#include "reports/formats/csv.h"

#include "reports/document/document.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    GPtrArray *keys;
    bool names_tables, has_notes;
    const char *incomplete;
} Header;

static void append_text(GString *out, const char *text)
{
    g_autofree char *clean = display_clean(text);
    g_autoptr(GString) field = g_string_new(clean);
    /* Quotes do not stop a spreadsheet from running a formula; an apostrophe does. */
    char first = clean[strspn(clean, " ")];
    if (first && strchr("=+-@", first))
        g_string_prepend_c(field, '\'');
    /* Many locales' spreadsheets split at semicolons, too. */
    if (strpbrk(clean, ",;\"")) {
        g_string_replace(field, "\"", "\"\"", 0);
        g_string_append_printf(out, "\"%s\"", field->str);
    } else {
        g_string_append(out, field->str);
    }
}

void formats_csv_field(GString *out, Cell cell)
{
    g_autofree char *number = NULL;
    if (cell.type == CELL_TEXT)
        append_text(out, cell.text);
    else if (cell.type == CELL_COUNT)
        number = g_strdup_printf("%" PRIu64, cell.integer);
    else if (cell.type == CELL_SIGNED)
        number = g_strdup_printf("%" PRId64, cell.signed_integer);
    else if (cell.type == CELL_SHARE || cell.type == CELL_RATIO)
        number = display_decimal(cell.type == CELL_SHARE ? 100 * cell.real : cell.real, 4);
    else
        number = cell_display(&cell);
    g_string_append_c(g_string_append(out, number ? number : ""), ',');
}

void formats_csv_end_record(GString *out)
{
    out->str[out->len - 1] = '\n';
}

static void add_keys(GPtrArray *keys, const Table *table, bool with_analyses)
{
    for (uint32_t k = 0; k < table->column_count; k++) {
        const Column *column = &table->columns[k];
        if (column->key && table_has_column(table, k) && (with_analyses || !column->needs) &&
            !g_ptr_array_find_with_equal_func(keys, column->key, g_str_equal, NULL))
            g_ptr_array_add(keys, (gpointer)column->key);
    }
}

static Header gather_header(const Document *document)
{
    Header header = {.keys = g_ptr_array_new(), .incomplete = document->incomplete};
    for (uint32_t i = 0; i < document->tables->len; i++) {
        const Table *table = document->tables->pdata[i], *first = document->tables->pdata[0];
        header.names_tables |= !g_str_equal(table->name, first->name);
        header.has_notes |= table->warnings->len > 0;
        add_keys(header.keys, table, false);
    }
    /* The columns of analyses come last, so that turning one on moves no column that a script
     * relies on. */
    for (uint32_t i = 0; i < document->tables->len; i++)
        add_keys(header.keys, document->tables->pdata[i], true);
    return header;
}

/* Returns an array with an empty cell for each key. */
static GArray *new_record(const Header *header)
{
    return g_array_set_size(g_array_new(false, true, sizeof(Cell)), header->keys->len);
}

static void append_record(GString *out, const Header *header, const char *table,
                          const GArray *record, const char *note)
{
    if (header->names_tables)
        formats_csv_field(out, cell_text(table));
    for (uint32_t i = 0; i < record->len; i++)
        formats_csv_field(out, g_array_index(record, Cell, i));
    if (header->incomplete)
        formats_csv_field(out, cell_text(header->incomplete));
    if (header->has_notes)
        formats_csv_field(out, cell_text(note));
    formats_csv_end_record(out);
}

static void append_header(GString *out, Header header)
{
    g_autoptr(GArray) record = new_record(&header);
    for (uint32_t i = 0; i < record->len; i++)
        g_array_index(record, Cell, i) = cell_text(header.keys->pdata[i]);
    if (header.incomplete)
        header.incomplete = "incomplete";
    append_record(out, &header, "table", record, "note");
}

static char *join_warnings(const Table *table)
{
    GString *note = g_string_new(NULL);
    for (uint32_t i = 0; i < table->warnings->len; i++)
        g_string_append_printf(note, "%s%s", i ? " " : "", (char *)table->warnings->pdata[i]);
    return g_string_free(note, false);
}

/* Returns, for each of the table's columns, a pointer to its cell in `record`, or NULL if it has no
 * key. */
static GPtrArray *place_columns(const Header *header, const Table *table, GArray *record)
{
    GPtrArray *places = g_ptr_array_new();
    for (uint32_t k = 0; k < table->column_count; k++) {
        const char *key = table_has_column(table, k) ? table->columns[k].key : NULL;
        guint at = 0;
        bool found = key && g_ptr_array_find_with_equal_func(header->keys, key, g_str_equal, &at);
        g_ptr_array_add(places, found ? &g_array_index(record, Cell, at) : NULL);
    }
    return places;
}

static void append_table(GString *out, const Header *header, const Table *table)
{
    g_autoptr(GArray) record = new_record(header);
    g_autoptr(GPtrArray) places = place_columns(header, table, record);
    g_autofree char *note = join_warnings(table);
    /* A table that is empty for a stated reason still gets a row, so that a script does not take it
     * for a count of zero. */
    if (table->rows->len == 0 && (*note || header->incomplete))
        append_record(out, header, table->name, record, note);
    for (uint32_t i = 0; i < table->rows->len; i++) {
        const Row *row = table->rows->pdata[i];
        if (row->decoration)
            continue;
        for (uint32_t k = 0; k < table->column_count; k++)
            if (places->pdata[k])
                *(Cell *)places->pdata[k] = row->cells[k];
        append_record(out, header, table->name, record, i == 0 ? note : NULL);
    }
}

void formats_csv(const Document *document, GString *out)
{
    if (document->tables->len == 0)
        return;
    Header header = gather_header(document);
    append_header(out, header);
    for (uint32_t i = 0; i < document->tables->len; i++)
        append_table(out, &header, document->tables->pdata[i]);
    g_ptr_array_unref(header.keys);
}

const char *formats_csv_name(GHashTable *cells, const char *name)
{
    char *text = g_hash_table_lookup(cells, name);
    if (text)
        return text;
    GString *cell = g_string_new(NULL);
    formats_csv_field(cell, cell_text(name));
    text = g_string_free(cell, false);
    g_hash_table_insert(cells, (gpointer)name, text);
    return text;
}
