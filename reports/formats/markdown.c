/* Writes Markdown with GitHub's tables. Nothing is elided, since the viewer wraps the cells. */
#include "reports/formats/markdown.h"

#include "reports/document/document.h"

#include <string.h>

/* An underscore inside a word starts no emphasis, so snake_case stays readable in the source. */
static bool needs_escape(const char *text, const char *at)
{
    if (*at == '_')
        return at == text || !g_ascii_isalnum(at[-1]) || !g_ascii_isalnum(at[1]);
    return strchr("\\`*[]<>|&~$#@", *at);
}

static void append_escaped(GString *out, const char *text)
{
    g_autofree char *clean = display_clean(text);
    for (const char *at = clean; *at; at++) {
        if (needs_escape(clean, at))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
}

/* A name becomes a code span, which is readable in the source and is the only way to stop GitHub
 * from finding an emoji in "std::thread::join". Parsers disagree about backticks and bars inside a
 * span, so a name with those is escaped instead. */
static void append_name(GString *out, const char *name)
{
    g_autofree char *clean = display_clean(name);
    if (*clean && !strpbrk(clean, "`|"))
        g_string_append_printf(out, "`%s`", clean);
    else
        append_escaped(out, clean);
}

static void append_cell(GString *out, const Cell *cell, const Column *column)
{
    g_autofree char *text = cell_display(cell);
    g_string_append(out, "| ");
    if (cell->type != CELL_TEXT)
        g_string_append(out, text);
    else if (column->elision != ELIDE_NEVER || strstr(text, "::"))
        append_name(out, text);
    else
        append_escaped(out, text);
    g_string_append_c(out, ' ');
}

static void append_title(GString *out, const Column *column)
{
    append_escaped(g_string_append(out, "| "), column->title);
    g_string_append_c(out, ' ');
}

static void append_list(GString *out, const Table *table)
{
    g_autoptr(GArray) shown = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GString) rule = g_string_new(NULL);
    for (uint32_t k = 0; k < table->column_count; k++) {
        if (!table_shows_column(table, k))
            continue;
        g_array_append_val(shown, k);
        append_title(out, &table->columns[k]);
        g_string_append(rule, table_column_is_text(table, k) ? "| :-- " : "| --: ");
    }
    g_string_append_printf(out, "|\n%s|\n", rule->str);
    for (uint32_t i = 0; i < table->rows->len; i++) {
        for (uint32_t k = 0; k < shown->len; k++) {
            uint32_t column = g_array_index(shown, uint32_t, k);
            append_cell(out, table_cell(table, i, column), &table->columns[column]);
        }
        g_string_append(out, "|\n");
    }
}

static void append_record(GString *out, const Table *table)
{
    g_string_append(out, "| Measure | Value |\n| :-- | --: |\n");
    for (uint32_t k = 0; k < table->column_count; k++) {
        if (!table_shows_column(table, k))
            continue;
        append_title(out, &table->columns[k]);
        append_cell(out, table_cell(table, 0, k), &table->columns[k]);
        g_string_append(out, "|\n");
    }
}

static void append_paragraph(GString *out, const char *lead, const char *text)
{
    g_string_append(out, lead);
    append_escaped(out, text);
    g_string_append(out, "\n\n");
}

static void append_table(GString *out, const Table *table)
{
    g_string_append(out, "## ");
    if (strstr(table->title, "::"))
        append_name(out, table->title);
    else
        append_escaped(out, table->title);
    g_string_append(out, "\n\n");
    if (table->subtitle)
        append_paragraph(out, "", table->subtitle);
    if (table->rows->len) {
        g_autoptr(Table) matrix = table->layout == LAYOUT_MATRIX ? table_pivot(table) : NULL;
        if (table->layout == LAYOUT_RECORD)
            append_record(out, table);
        else
            append_list(out, matrix ? matrix : table);
        g_string_append_c(out, '\n');
    } else if (table->warnings->len == 0) {
        append_paragraph(out, "", "None.");
    }
    for (uint32_t i = 0; i < table->findings->len; i++)
        append_paragraph(out, "", table->findings->pdata[i]);
    for (uint32_t i = 0; i < table->remarks->len; i++)
        append_paragraph(out, "", table->remarks->pdata[i]);
    for (uint32_t i = 0; i < table->warnings->len; i++)
        append_paragraph(out, "**Note:** ", table->warnings->pdata[i]);
}

void formats_markdown(const Document *document, GString *out)
{
    size_t start = out->len;
    if (document->incomplete)
        append_paragraph(out, "> **INCOMPLETE RUN:** ", document->incomplete);
    for (uint32_t i = 0; i < document->tables->len; i++)
        append_table(out, document->tables->pdata[i]);
    if (document->footer)
        append_paragraph(out, "", document->footer);
    if (out->len > start)
        g_string_truncate(out, out->len - 1);
}
