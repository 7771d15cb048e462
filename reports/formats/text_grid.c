/* A table that is too wide is narrowed in these steps, until it fits. First a caption moves above
 * its row. Then names are elided to a comfortable width. Then optional columns are dropped from the
 * right, and a line says so. Last, names are elided further. The widest name is always shortened
 * first. */
#include "reports/formats/text_grid.h"

enum { GUTTER = 2, COMFORTABLE_NAME = 28, SHORTEST_NAME = 10, RECORD_ROWS = 4 };

typedef struct {
    const Column *column;
    uint32_t index, width;
    bool is_text;
} ShownColumn;

static void clear_line(gpointer line)
{
    g_free(((TextLine *)line)->text);
}

GArray *grid_lines_new(void)
{
    GArray *lines = g_array_new(false, false, sizeof(TextLine));
    g_array_set_clear_func(lines, clear_line);
    return lines;
}

void grid_add_line(GArray *lines, TextStyle style, char *text)
{
    TextLine line = {g_strchomp(text), style};
    g_array_append_val(lines, line);
}

void grid_add_paragraph(GArray *lines, TextStyle style, const char *text, uint32_t width)
{
    g_autofree char *clean = display_clean(text);
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    display_wrap(clean, width, parts);
    for (uint32_t i = 0; i < parts->len; i++)
        grid_add_line(lines, style, parts->pdata[i]);
}

uint32_t grid_width(const GArray *lines)
{
    uint32_t width = 0;
    for (uint32_t i = 0; i < lines->len; i++)
        width = MAX(width, display_width(g_array_index(lines, TextLine, i).text));
    return width;
}

static uint32_t cell_width(Cell cell)
{
    g_autofree char *text = cell_display(&cell);
    return display_width(text);
}

static void append_cell(GString *line, Cell cell, const ShownColumn *shown)
{
    g_autofree char *whole = cell_display(&cell);
    g_autofree char *text = display_elide(whole, shown->width, shown->column->elision);
    int padding = (int)(shown->width - MIN(shown->width, display_width(text)));
    g_string_append_printf(line, "%*s%s%*s", shown->is_text ? 0 : padding, "", text,
                           (shown->is_text ? padding : 0) + GUTTER, "");
}

static GArray *measure_columns(const Table *table)
{
    GArray *shown_columns = g_array_new(false, false, sizeof(ShownColumn));
    for (uint32_t k = 0; k < table->column_count; k++) {
        if (!table_shows_column(table, k))
            continue;
        const Column *column = &table->columns[k];
        ShownColumn shown = {column, k, cell_width(cell_text(column->title)),
                             table_column_is_text(table, k)};
        for (uint32_t i = 0; i < table->rows->len; i++) {
            uint32_t width = cell_width(*table_cell(table, i, k));
            shown.width = MAX(shown.width, width);
        }
        g_array_append_val(shown_columns, shown);
    }
    return shown_columns;
}

static uint32_t capped_width(const ShownColumn *shown, uint32_t cap)
{
    return shown->column->elision == ELIDE_NEVER ? shown->width : MIN(shown->width, cap);
}

/* Tells whether the columns fit in `width` when no name is wider than `cap`. */
static bool fits(const GArray *shown_columns, uint32_t cap, uint32_t width)
{
    uint64_t total = 0;
    for (uint32_t k = 0; k < shown_columns->len; k++)
        total +=
            capped_width(&g_array_index(shown_columns, ShownColumn, k), cap) + (k ? GUTTER : 0);
    return width == 0 || total <= width;
}

/* Drops optional columns until the rest fit, and returns the titles of those dropped. */
static char *drop_optional_columns(GArray *shown_columns, uint32_t width)
{
    g_autoptr(GArray) all = g_array_copy(shown_columns);
    bool crowded = false;
    for (uint32_t k = 0; k < shown_columns->len; k++)
        crowded |= g_array_index(shown_columns, ShownColumn, k).column->dropped_last;
    for (int is_last_pass = 0; is_last_pass < 2; is_last_pass++) {
        for (uint32_t k = shown_columns->len;
             k-- > 0 && !fits(shown_columns, COMFORTABLE_NAME, width);) {
            const Column *column = g_array_index(shown_columns, ShownColumn, k).column;
            if ((column->optional || (column->optional_if_crowded && crowded)) &&
                column->dropped_last == is_last_pass)
                g_array_remove_index(shown_columns, k);
        }
    }
    GString *dropped = g_string_new(NULL);
    for (uint32_t k = 0, kept = 0; k < all->len; k++) {
        const Column *column = g_array_index(all, ShownColumn, k).column;
        if (kept < shown_columns->len &&
            g_array_index(shown_columns, ShownColumn, kept).column == column)
            kept++;
        else
            g_string_append_printf(dropped, "%s%s", dropped->len ? ", " : "", column->title);
    }
    return g_string_free(dropped, false);
}

static void narrow_names(GArray *shown_columns, uint32_t width)
{
    if (fits(shown_columns, UINT32_MAX, width))
        return;
    uint32_t cap = SHORTEST_NAME;
    while (fits(shown_columns, cap + 1, width))
        cap++;
    for (uint32_t k = 0; k < shown_columns->len; k++) {
        ShownColumn *shown = &g_array_index(shown_columns, ShownColumn, k);
        shown->width = capped_width(shown, cap);
    }
}

/* Adds the line for a row, or the line of titles if `row` is NULL. */
static void add_row(GArray *lines, const GArray *shown_columns, const Row *row)
{
    GString *line = g_string_new(NULL);
    for (uint32_t k = 0; k < shown_columns->len; k++) {
        const ShownColumn *shown = &g_array_index(shown_columns, ShownColumn, k);
        Cell cell = row ? row->cells[shown->index] : cell_text(shown->column->title);
        bool blank = shown->column->blank_zero && cell.type == CELL_COUNT && cell.integer == 0;
        append_cell(line, cell_if(!blank, cell), shown);
    }
    TextStyle style = !row || row->decoration ? STYLE_QUIET
                      : row->pinned           ? STYLE_WARNING
                                              : STYLE_PLAIN;
    grid_add_line(lines, style, g_string_free(line, false));
}

static void add_list(GArray *lines, const Table *table, uint32_t width)
{
    g_autoptr(GArray) shown_columns = measure_columns(table);
    ShownColumn caption = {0};
    if (!fits(shown_columns, UINT32_MAX, width) &&
        g_array_index(shown_columns, ShownColumn, shown_columns->len - 1).column->caption) {
        caption = g_array_index(shown_columns, ShownColumn, shown_columns->len - 1);
        caption.width = width;
        g_array_set_size(shown_columns, shown_columns->len - 1);
    }
    g_autofree char *dropped = drop_optional_columns(shown_columns, width);
    narrow_names(shown_columns, width);

    add_row(lines, shown_columns, NULL);
    for (uint32_t i = 0; i < table->rows->len; i++) {
        const Row *row = table->rows->pdata[i];
        if (caption.column && row->cells[caption.index].type != CELL_EMPTY) {
            GString *line = g_string_new(NULL);
            append_cell(line, row->cells[caption.index], &caption);
            grid_add_line(lines, STYLE_SOURCE, g_string_free(line, false));
        }
        add_row(lines, shown_columns, row);
    }
    if (*dropped) {
        g_autofree char *remark =
            g_strdup_printf("No room for %s; --format csv shows every column", dropped);
        grid_add_paragraph(lines, STYLE_QUIET, remark, width);
    }
}

/* A matrix that does not fit is shown as the plain list of its rows. */
static void add_matrix(GArray *lines, const Table *table, uint32_t width)
{
    g_autoptr(Table) matrix = table_pivot(table);
    g_autoptr(GArray) shown_columns = measure_columns(matrix);
    add_list(lines, fits(shown_columns, UINT32_MAX, width) ? matrix : table, width);
}

/* Lays out labelled numbers in columns of `rows` lines, running down and then across. */
static GArray *lay_out_numbers(const GArray *shown_columns, const Row *record, uint32_t rows,
                               uint32_t first_label_width)
{
    GArray *lines = grid_lines_new();
    for (uint32_t i = 0; i < MIN(rows, shown_columns->len); i++) {
        GString *line = g_string_new(NULL);
        for (uint32_t k = i; k < shown_columns->len; k += rows) {
            const ShownColumn *shown = &g_array_index(shown_columns, ShownColumn, k);
            ShownColumn label = {shown->column, .width = k < rows ? first_label_width : 0,
                                 .is_text = true};
            ShownColumn value = {shown->column, .width = 0};
            for (uint32_t n = k - i; n < MIN(k - i + rows, shown_columns->len); n++) {
                const ShownColumn *neighbour = &g_array_index(shown_columns, ShownColumn, n);
                label.width = MAX(label.width, display_width(neighbour->column->title));
                value.width = MAX(value.width, cell_width(record->cells[neighbour->index]));
            }
            append_cell(line, cell_text(shown->column->title), &label);
            append_cell(line, record->cells[shown->index], &value);
            g_string_append(line, "   ");
        }
        grid_add_line(lines, STYLE_PLAIN, g_string_free(line, false));
    }
    return lines;
}

static void add_labelled_text(GArray *lines, const ShownColumn *shown, const Cell *cell,
                              uint32_t label_width, uint32_t width)
{
    uint32_t indent = label_width + GUTTER;
    uint32_t room = width ? MAX(width, indent + SHORTEST_NAME) - indent : UINT32_MAX;
    g_autofree char *whole = cell_display(cell);
    g_autofree char *text = display_elide(whole, room, shown->column->elision);
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    display_wrap(text, room, parts);
    for (uint32_t i = 0; i < parts->len; i++)
        grid_add_line(lines, STYLE_PLAIN,
                      g_strdup_printf("%-*s%s", (int)indent, i ? "" : shown->column->title,
                                      (const char *)parts->pdata[i]));
}

static void add_record(GArray *lines, const Table *table, uint32_t width)
{
    const Row *record = table->rows->pdata[0];
    g_autoptr(GArray) shown_columns = measure_columns(table);
    g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(ShownColumn));
    uint32_t label_width = 0;
    for (uint32_t k = 0; k < shown_columns->len; k++)
        label_width = MAX(
            label_width, display_width(g_array_index(shown_columns, ShownColumn, k).column->title));
    for (uint32_t k = 0; k < shown_columns->len; k++) {
        const ShownColumn *shown = &g_array_index(shown_columns, ShownColumn, k);
        if (shown->is_text)
            add_labelled_text(lines, shown, &record->cells[shown->index], label_width, width);
        else
            g_array_append_vals(numbers, shown, 1);
    }
    for (uint32_t rows = RECORD_ROWS;; rows++) {
        g_autoptr(GArray) block = lay_out_numbers(numbers, record, rows, label_width);
        if (width && grid_width(block) > width && rows < numbers->len)
            continue;
        for (uint32_t i = 0; i < block->len; i++)
            grid_add_line(lines, STYLE_PLAIN, g_strdup(g_array_index(block, TextLine, i).text));
        return;
    }
}

void grid_add_table(GArray *lines, const Table *table, uint32_t width)
{
    if (table->layout == LAYOUT_RECORD)
        add_record(lines, table, width);
    else if (table->layout == LAYOUT_MATRIX)
        add_matrix(lines, table, width);
    else
        add_list(lines, table, width);
}
