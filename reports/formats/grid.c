/* A table that is too wide is narrowed in these steps, until it fits. First a caption moves above
 * its row. Then names are elided to a comfortable width. Then optional columns are dropped from the
 * right, and a line says so. Last, names are elided further. The widest name is always shortened
 * first. */
#include "reports/formats/grid.h"

enum { GUTTER = 2, COMFORTABLE_NAME = 28, SHORTEST_NAME = 10, RECORD_ROWS = 4 };

typedef struct {
    const Column *column;
    uint32_t index, width;
    bool is_text;
} Slot;

static void clear_line(gpointer line)
{
    g_free(((Line *)line)->text);
}

GArray *grid_lines_new(void)
{
    GArray *lines = g_array_new(false, false, sizeof(Line));
    g_array_set_clear_func(lines, clear_line);
    return lines;
}

void grid_add_line(GArray *lines, Style style, char *text)
{
    Line line = {g_strchomp(text), style};
    g_array_append_val(lines, line);
}

void grid_add_paragraph(GArray *lines, Style style, const char *text, uint32_t width)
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
        width = MAX(width, display_width(g_array_index(lines, Line, i).text));
    return width;
}

static uint32_t cell_width(Cell cell)
{
    g_autofree char *text = cell_display(&cell);
    return display_width(text);
}

static void append_cell(GString *line, Cell cell, const Slot *slot)
{
    g_autofree char *whole = cell_display(&cell);
    g_autofree char *text = display_elide(whole, slot->width, slot->column->elision);
    int padding = (int)(slot->width - MIN(slot->width, display_width(text)));
    g_string_append_printf(line, "%*s%s%*s", slot->is_text ? 0 : padding, "", text,
                           (slot->is_text ? padding : 0) + GUTTER, "");
}

static GArray *measure_slots(const Table *table)
{
    GArray *slots = g_array_new(false, false, sizeof(Slot));
    for (uint32_t k = 0; k < table->column_count; k++) {
        if (!table_shows_column(table, k))
            continue;
        const Column *column = &table->columns[k];
        Slot slot = {column, k, cell_width(cell_text(column->title)),
                     table_column_is_text(table, k)};
        for (uint32_t i = 0; i < table->rows->len; i++) {
            uint32_t width = cell_width(*table_cell(table, i, k));
            slot.width = MAX(slot.width, width);
        }
        g_array_append_val(slots, slot);
    }
    return slots;
}

static uint32_t capped_width(const Slot *slot, uint32_t cap)
{
    return slot->column->elision == ELIDE_NEVER ? slot->width : MIN(slot->width, cap);
}

/* Tells whether the columns fit in `width` when no name is wider than `cap`. */
static bool fits(const GArray *slots, uint32_t cap, uint32_t width)
{
    uint64_t total = 0;
    for (uint32_t k = 0; k < slots->len; k++)
        total += capped_width(&g_array_index(slots, Slot, k), cap) + (k ? GUTTER : 0);
    return width == 0 || total <= width;
}

/* Drops optional columns until the rest fit, and returns the titles of those dropped. */
static char *drop_optional_slots(GArray *slots, uint32_t width)
{
    g_autoptr(GArray) all = g_array_copy(slots);
    bool crowded = false;
    for (uint32_t k = 0; k < slots->len; k++)
        crowded |= g_array_index(slots, Slot, k).column->lingers;
    for (int lingering = 0; lingering < 2; lingering++) {
        for (uint32_t k = slots->len; k-- > 0 && !fits(slots, COMFORTABLE_NAME, width);) {
            const Column *column = g_array_index(slots, Slot, k).column;
            if ((column->optional || (column->yields && crowded)) && column->lingers == lingering)
                g_array_remove_index(slots, k);
        }
    }
    GString *dropped = g_string_new(NULL);
    for (uint32_t k = 0, kept = 0; k < all->len; k++) {
        const Column *column = g_array_index(all, Slot, k).column;
        if (kept < slots->len && g_array_index(slots, Slot, kept).column == column)
            kept++;
        else
            g_string_append_printf(dropped, "%s%s", dropped->len ? ", " : "", column->title);
    }
    return g_string_free(dropped, false);
}

static void narrow_names(GArray *slots, uint32_t width)
{
    if (fits(slots, UINT32_MAX, width))
        return;
    uint32_t cap = SHORTEST_NAME;
    while (fits(slots, cap + 1, width))
        cap++;
    for (uint32_t k = 0; k < slots->len; k++) {
        Slot *slot = &g_array_index(slots, Slot, k);
        slot->width = capped_width(slot, cap);
    }
}

/* Adds the line for a row, or the line of titles if `row` is NULL. */
static void add_row(GArray *lines, const GArray *slots, const Row *row)
{
    GString *line = g_string_new(NULL);
    for (uint32_t k = 0; k < slots->len; k++) {
        const Slot *slot = &g_array_index(slots, Slot, k);
        Cell cell = row ? row->cells[slot->index] : cell_text(slot->column->title);
        bool blank = slot->column->blank_zero && cell.type == CELL_COUNT && cell.integer == 0;
        append_cell(line, cell_if(!blank, cell), slot);
    }
    Style style = !row || row->decoration ? STYLE_QUIET : row->pinned ? STYLE_WARNING : STYLE_PLAIN;
    grid_add_line(lines, style, g_string_free(line, false));
}

static void add_list(GArray *lines, const Table *table, uint32_t width)
{
    g_autoptr(GArray) slots = measure_slots(table);
    Slot caption = {0};
    if (!fits(slots, UINT32_MAX, width) &&
        g_array_index(slots, Slot, slots->len - 1).column->caption) {
        caption = g_array_index(slots, Slot, slots->len - 1);
        caption.width = width;
        g_array_set_size(slots, slots->len - 1);
    }
    g_autofree char *dropped = drop_optional_slots(slots, width);
    narrow_names(slots, width);

    add_row(lines, slots, NULL);
    for (uint32_t i = 0; i < table->rows->len; i++) {
        const Row *row = table->rows->pdata[i];
        if (caption.column && row->cells[caption.index].type != CELL_EMPTY) {
            GString *line = g_string_new(NULL);
            append_cell(line, row->cells[caption.index], &caption);
            grid_add_line(lines, STYLE_SOURCE, g_string_free(line, false));
        }
        add_row(lines, slots, row);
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
    g_autoptr(GArray) slots = measure_slots(matrix);
    add_list(lines, fits(slots, UINT32_MAX, width) ? matrix : table, width);
}

/* Lays out labelled numbers in columns of `rows` lines, running down and then across. */
static GArray *lay_out_numbers(const GArray *slots, const Row *record, uint32_t rows,
                               uint32_t first_label_width)
{
    GArray *lines = grid_lines_new();
    for (uint32_t i = 0; i < MIN(rows, slots->len); i++) {
        GString *line = g_string_new(NULL);
        for (uint32_t k = i; k < slots->len; k += rows) {
            const Slot *slot = &g_array_index(slots, Slot, k);
            Slot label = {slot->column, .width = k < rows ? first_label_width : 0, .is_text = true};
            Slot value = {slot->column, .width = 0};
            for (uint32_t n = k - i; n < MIN(k - i + rows, slots->len); n++) {
                const Slot *neighbour = &g_array_index(slots, Slot, n);
                label.width = MAX(label.width, display_width(neighbour->column->title));
                value.width = MAX(value.width, cell_width(record->cells[neighbour->index]));
            }
            append_cell(line, cell_text(slot->column->title), &label);
            append_cell(line, record->cells[slot->index], &value);
            g_string_append(line, "   ");
        }
        grid_add_line(lines, STYLE_PLAIN, g_string_free(line, false));
    }
    return lines;
}

static void add_labelled_text(GArray *lines, const Slot *slot, const Cell *cell,
                              uint32_t label_width, uint32_t width)
{
    uint32_t indent = label_width + GUTTER;
    uint32_t room = width ? MAX(width, indent + SHORTEST_NAME) - indent : UINT32_MAX;
    g_autofree char *whole = cell_display(cell);
    g_autofree char *text = display_elide(whole, room, slot->column->elision);
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    display_wrap(text, room, parts);
    for (uint32_t i = 0; i < parts->len; i++)
        grid_add_line(lines, STYLE_PLAIN,
                      g_strdup_printf("%-*s%s", (int)indent, i ? "" : slot->column->title,
                                      (const char *)parts->pdata[i]));
}

static void add_record(GArray *lines, const Table *table, uint32_t width)
{
    const Row *record = table->rows->pdata[0];
    g_autoptr(GArray) slots = measure_slots(table);
    g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(Slot));
    uint32_t label_width = 0;
    for (uint32_t k = 0; k < slots->len; k++)
        label_width = MAX(label_width, display_width(g_array_index(slots, Slot, k).column->title));
    for (uint32_t k = 0; k < slots->len; k++) {
        const Slot *slot = &g_array_index(slots, Slot, k);
        if (slot->is_text)
            add_labelled_text(lines, slot, &record->cells[slot->index], label_width, width);
        else
            g_array_append_vals(numbers, slot, 1);
    }
    for (uint32_t rows = RECORD_ROWS;; rows++) {
        g_autoptr(GArray) block = lay_out_numbers(numbers, record, rows, label_width);
        if (width && grid_width(block) > width && rows < numbers->len)
            continue;
        for (uint32_t i = 0; i < block->len; i++)
            grid_add_line(lines, STYLE_PLAIN, g_strdup(g_array_index(block, Line, i).text));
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
