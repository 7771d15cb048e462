/* A browser takes many seconds to lay out 100,000 rows, so html_table.js gets a table's rows as a
 * fragment, and shows only some of them. The fragment has a line of markup for the headings, and a
 * line for each row. The first rows are also written as a plain table, for a viewer that runs no
 * script.
 *
 * A cell sorts by its data-v or --v if it has one. Otherwise it sorts by its text, in which counts
 * are exact. Its data-f is the function that it links to, and data-at the offset there. */
#include "reports/formats/html_table.h"

#include "reports/formats/html_text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { FIRST_ROWS = 15, FIRST_HEATED_ROWS = 200, HEAT_LEVELS = 6, LEADING_WIDTH = 72 };

typedef struct {
    const Column *column;
    uint32_t index;
    bool is_text;
    bool is_sticky; /* The column names the rows, and so stays in sight when the others scroll. */
    uint32_t width; /* Longer text is elided to this width; 0 means never. */
} ShownColumn;

typedef struct {
    const Table *table;
    GArray *shown_columns; /* Each ShownColumn is here in the order of the page. */
    const Column *caption, *heat;
    uint64_t hottest;
    bool is_prose; /* No column has numbers, so the text may wrap to fit the window. */
} View;

static const Cell *cell_of(const View *view, const Row *row, const Column *column)
{
    return &row->cells[column - view->table->columns];
}

static bool is_blank(const Cell *cell, const Column *column)
{
    return cell->type == CELL_EMPTY ||
           (column->blank_zero && cell->type == CELL_COUNT && cell->integer == 0);
}

/* The text format puts a long name last. On a page the numbers may scroll out of sight, so the name
 * goes first. */
static void put_name_first(GArray *shown_columns)
{
    for (uint32_t k = 0; k < shown_columns->len; k++) {
        const ShownColumn shown = g_array_index(shown_columns, ShownColumn, k);
        if (shown.is_text && (k == 0 || shown.column->elision != ELIDE_NEVER)) {
            g_array_prepend_val(g_array_remove_index(shown_columns, k), shown);
            return;
        }
    }
}

static bool is_name(const ShownColumn *shown)
{
    return shown->column->elision == ELIDE_NAME || shown->column->elision == ELIDE_START;
}

/* The names that stand before the first number share their room, or they would push the numbers
 * out of sight. */
static void set_widths(GArray *shown_columns)
{
    ShownColumn *all = (ShownColumn *)shown_columns->data;
    uint32_t leading = 0, names = 0;
    for (; leading < shown_columns->len && all[leading].is_text; leading++)
        names += is_name(&all[leading]);
    for (uint32_t k = 0; k < shown_columns->len; k++) {
        if (k < leading && is_name(&all[k]))
            all[k].width = LEADING_WIDTH / MAX(names, 1);
        else if (all[k].column->elision == ELIDE_NAME)
            all[k].width = HTML_NAME_WIDTH;
    }
}

/* The first column of text names the rows. Code in a listing is too wide to stay in sight, so there
 * the line number or offset before it does. */
static void choose_sticky_column(View *view)
{
    ShownColumn *all = (ShownColumn *)view->shown_columns->data;
    const uint32_t count = view->shown_columns->len;
    uint32_t first = count;
    view->is_prose = true;
    for (uint32_t k = count; k-- > 0;) {
        view->is_prose &= all[k].is_text;
        first = all[k].is_text && !all[k].column->bar ? k : first;
    }
    if (view->is_prose)
        return;
    if (first == count)
        first = 0;
    else if (first > 0 && all[first].column->goes_first && all[first].column->elision == ELIDE_END)
        first--;
    all[first].is_sticky = true;
}

static View view_make(const Table *table)
{
    View view = {table, g_array_new(false, false, sizeof(ShownColumn))};
    uint32_t leaders = 0;
    for (uint32_t k = 0; k < table->column_count; k++) {
        if (!table_shows_column(table, k))
            continue;
        const Column *column = &table->columns[k];
        const ShownColumn shown = {
            column, k, table_column_is_text(table, k) && (!column->sorted_by || column->bar)};
        if (column->heat)
            view.heat = column;
        if (column->caption)
            view.caption = column;
        else
            g_array_insert_val(view.shown_columns,
                               column->goes_first ? leaders++ : view.shown_columns->len, shown);
    }
    if (leaders == 0)
        put_name_first(view.shown_columns);
    set_widths(view.shown_columns);
    choose_sticky_column(&view);
    for (uint32_t i = 0; view.heat && i < table->rows->len; i++)
        view.hottest = MAX(view.hottest, cell_of(&view, table->rows->pdata[i], view.heat)->integer);
    return view;
}

static const char *class_of(const ShownColumn *shown)
{
    if (shown->column->bar)
        return " class=bar";
    return !shown->is_text ? "" : shown->column->elision == ELIDE_NEVER ? " class=t" : " class=c";
}

static void append_real(GString *out, const char *attribute, const char *format, double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(g_string_append(out, attribute),
                    g_ascii_formatd(digits, sizeof digits, format, value));
}

static void append_sort_value(GString *out, const Cell *cell)
{
    if (cell->type == CELL_RATIO) {
        append_real(out, " data-v=", "%.17g", cell->real);
    } else if (cell->type != CELL_EMPTY) {
        g_autofree char *text = cell_display(cell);
        html_text(g_string_append(out, " data-v=\""), text);
        g_string_append_c(out, '"');
    }
}

static void append_bar(GString *out, const char *text)
{
    const size_t length = strspn(text, "#");
    if (length)
        append_real(out, " style=--v:", "%g", (double)length);
    html_text(g_string_append_c(out, '>'), text + length);
}

static void append_cell(GString *out, const View *view, const Row *row, const ShownColumn *shown)
{
    const Column *column = shown->column;
    const Cell *cell = &row->cells[shown->index];
    g_autofree char *text = is_blank(cell, column) ? g_strdup("") : cell_display(cell);
    g_string_append(g_string_append(out, "<td"), class_of(shown));
    if (shown->is_sticky)
        g_string_append(out, " data-name");
    if (cell->link)
        g_string_append_printf(out, " data-f=%u", cell->link - 1);
    if (cell->link && column->links_to_offset && row->link_offset)
        g_string_append_printf(out, " data-at=0x%" PRIx64, row->link_offset);
    if (column->sorted_by)
        append_sort_value(out, &row->cells[table_column(view->table, column->sorted_by)]);
    if (column->bar) {
        append_bar(out, text);
        return;
    }
    if (cell->type == CELL_SHARE)
        append_real(out, " class=s style=--v:", "%.6g", cell->real);
    if (shown->width)
        html_name(out, text, shown->width, column->elision);
    else
        html_text(g_string_append_c(out, '>'), text);
}

/* Returns a row's shade, from 0 to HEAT_LEVELS. It is 0 below a twelfth of the hottest row's
 * count. */
static long heat_level(const View *view, const Row *row)
{
    if (view->hottest == 0)
        return 0;
    return lround(HEAT_LEVELS * (double)cell_of(view, row, view->heat)->integer /
                  (double)view->hottest);
}

static void append_row(GString *out, const View *view, const Row *row)
{
    const Cell *caption = view->caption ? cell_of(view, row, view->caption) : NULL;
    if (caption && caption->type == CELL_TEXT) {
        g_string_append_printf(out, "<tr class=caption><td colspan=%u>", view->shown_columns->len);
        html_text(out, caption->text);
        g_string_append_c(out, '\n');
    }
    const long level = heat_level(view, row);
    if (row->decoration || row->pinned)
        g_string_append(out, row->pinned ? "<tr class=pinned>" : "<tr class=aside>");
    else if (level)
        g_string_append_printf(out, "<tr class=h%ld>", level);
    else
        g_string_append(out, "<tr>");
    for (uint32_t k = 0; k < view->shown_columns->len; k++)
        append_cell(out, view, row, &g_array_index(view->shown_columns, ShownColumn, k));
    g_string_append_c(out, '\n');
}

static void append_headings(GString *out, const View *view)
{
    g_string_append(out, "<tr>");
    for (uint32_t k = 0; k < view->shown_columns->len; k++) {
        const ShownColumn *shown = &g_array_index(view->shown_columns, ShownColumn, k);
        g_string_append_printf(out, "<th%s%s%s>", shown->is_text ? " class=t" : "",
                               shown->is_sticky ? " data-name" : "",
                               shown->column->heat ? " data-heat" : "");
        html_text(out, shown->column->title);
    }
    g_string_append_c(out, '\n');
}

static void append_first_rows(GString *out, const View *view, uint32_t first)
{
    const GPtrArray *rows = view->table->rows;
    append_headings(g_string_append(out, "<div class=scroll><table><thead>"), view);
    g_string_append(out, "<tbody>");
    uint32_t shown = 0;
    for (uint32_t i = 0; i < rows->len; i++) {
        const Row *row = rows->pdata[i];
        if (i < first || row->pinned) {
            append_row(out, view, row);
            shown++;
        }
    }
    g_string_append(out, "</table></div>");
    if (shown < rows->len) {
        g_autofree char *rest = display_quantity(rows->len - shown, "more row");
        g_string_append_printf(out, "<p class=remark>... %s</p>", rest);
    }
}

static uint32_t count_first_rows(const View *view)
{
    const uint32_t all = view->table->rows->len;
    const uint32_t usual = view->heat ? FIRST_HEATED_ROWS : FIRST_ROWS;
    /* A table that is only a little longer than usual is shown whole, to save a click. */
    return view->table->never_cut || all <= 2 * usual ? all : usual;
}

uint32_t html_table_store(HtmlData *data, const Table *table)
{
    g_autoptr(Table) matrix = table->layout == LAYOUT_MATRIX ? table_pivot(table) : NULL;
    const View view = view_make(matrix ? matrix : table);
    g_autoptr(GString) rows = g_string_new(NULL);
    append_headings(rows, &view);
    for (uint32_t i = 0; i < view.table->rows->len; i++)
        append_row(rows, &view, view.table->rows->pdata[i]);
    g_array_unref(view.shown_columns);
    return html_data_add(data, rows);
}

void html_table(GString *out, const Table *table, uint32_t fragment, bool is_shown)
{
    g_autoptr(Table) matrix = table->layout == LAYOUT_MATRIX ? table_pivot(table) : NULL;
    const View view = view_make(matrix ? matrix : table);
    const uint32_t first = count_first_rows(&view);
    g_string_append_printf(out, "<div class=\"rows%s\" data-rows=%u data-count=%u data-first=%u>",
                           view.is_prose ? " prose" : "", fragment, view.table->rows->len, first);
    if (is_shown)
        append_first_rows(out, &view, first);
    g_string_append(out, "</div>");
    g_array_unref(view.shown_columns);
}

void html_record(GString *out, const Table *table)
{
    g_string_append(out, "<dl>");
    for (uint32_t k = 0; k < table->column_count; k++) {
        if (!table_shows_column(table, k))
            continue;
        const Cell *cell = table_cell(table, 0, k);
        g_autofree char *text = cell_display(cell);
        g_string_append(out, cell->type == CELL_TEXT ? "<div class=t>" : "<div>");
        html_element(out, "dt", table->columns[k].title);
        html_element(out, "dd", text);
        g_string_append(out, "</div>");
    }
    g_string_append(out, "</dl>");
}
