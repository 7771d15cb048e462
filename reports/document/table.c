/* The operations on any table, whatever it counts: sorting, cutting and pivoting. */
#include "reports/document/table.h"

#include "reports/profile/schema/order.h"

#include <inttypes.h>
#include <string.h>

Table *table_new(const char *name, const char *title)
{
    Table *table = g_new(Table, 1);
    *table = (Table){
        .name = name,
        .title = title,
        .rows = g_ptr_array_new_with_free_func(g_free),
        .warnings = g_ptr_array_new_with_free_func(g_free),
        .findings = g_ptr_array_new_with_free_func(g_free),
        .remarks = g_ptr_array_new_with_free_func(g_free),
        .owned = g_ptr_array_new_with_free_func(g_free),
    };
    return table;
}

void table_free(Table *table)
{
    g_ptr_array_unref(table->rows);
    g_ptr_array_unref(table->warnings);
    g_ptr_array_unref(table->findings);
    g_ptr_array_unref(table->remarks);
    g_ptr_array_unref(table->owned);
    g_free(table);
}

void table_set_columns(Table *table, const Column *columns, uint32_t count)
{
    table->columns = columns;
    table->column_count = count;
}

static Row *add_empty_row(Table *table)
{
    Row *row = g_malloc0(sizeof(Row) + table->column_count * sizeof(Cell));
    g_ptr_array_add(table->rows, row);
    return row;
}

Row *table_add(Table *table, const Cell *cells, size_t count)
{
    g_assert(count == table->column_count);
    Row *row = add_empty_row(table);
    memcpy(row->cells, cells, count * sizeof(Cell));
    return row;
}

void *table_keep(Table *table, void *memory)
{
    g_ptr_array_add(table->owned, memory);
    return memory;
}

const char *table_printf(Table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return table_keep(table, text);
}

void table_warn(Table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(table->warnings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void table_remark(Table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(table->remarks, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

uint32_t table_column(const Table *table, const char *key)
{
    for (uint32_t i = 0; i < table->column_count; i++)
        if (g_strcmp0(table->columns[i].key, key) == 0)
            return i;
    g_assert_not_reached();
}

typedef struct {
    uint32_t columns[2], column_count;
} SortOrder;

static int compare_rows(gconstpointer left, gconstpointer right, gpointer data)
{
    const Cell *a = (*(const Row *const *)left)->cells, *b = (*(const Row *const *)right)->cells;
    const SortOrder *order = data;
    for (size_t i = 0; i < G_N_ELEMENTS(order->columns); i++) {
        const uint32_t column = order->columns[i];
        if (a[column].integer != b[column].integer)
            return ORDER(b[column].integer, a[column].integer);
    }
    for (uint32_t i = 0; i < order->column_count; i++) {
        int difference = g_strcmp0(a[i].type == CELL_TEXT ? a[i].text : NULL,
                                   b[i].type == CELL_TEXT ? b[i].text : NULL);
        if (difference)
            return difference;
    }
    return 0;
}

void table_sort(Table *table, const char *key)
{
    table_sort_by_two(table, key, key);
}

void table_sort_by_two(Table *table, const char *key, const char *second_key)
{
    SortOrder order = {{table_column(table, key), table_column(table, second_key)},
                       table->column_count};
    g_ptr_array_sort_with_data(table->rows, compare_rows, &order);
}

/* Returns the row's share of the whole table, which by convention is its first CELL_SHARE. */
static double row_share(const Table *table, const Row *row)
{
    for (uint32_t i = 0; i < table->column_count && !table->shares_overlap; i++)
        if (row->cells[i].type == CELL_SHARE)
            return row->cells[i].real;
    return 0;
}

void table_cut(Table *table, uint64_t top)
{
    if (top == 0 || table->never_cut || top >= table->rows->len)
        return;
    uint32_t kept = (uint32_t)top;
    double hidden_share = table->hidden.share;
    for (uint32_t i = kept; i < table->rows->len; i++) {
        Row *row = table->rows->pdata[i];
        if (row->pinned) {
            table->rows->pdata[i] = table->rows->pdata[kept];
            table->rows->pdata[kept++] = row;
        } else {
            hidden_share += row_share(table, row);
        }
    }
    if (kept == table->rows->len)
        return;
    g_autofree char *count = display_count(table->hidden.count + table->rows->len - kept);
    g_autofree char *share = display_share(hidden_share);
    const char *aside = hidden_share > 0 ? table_printf(table, " (%s)", share) : "";
    g_ptr_array_insert(table->remarks, 0,
                       g_strdup_printf("... %s more%s; --top 0 shows all", count, aside));
    g_ptr_array_remove_range(table->rows, kept, table->rows->len - kept);
}

Table *table_pivot(const Table *table)
{
    g_autoptr(GHashTable) column_of = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t i = 0; i < table->rows->len; i++)
        g_hash_table_insert(column_of, (gpointer)table_cell(table, i, 1)->text, NULL);
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(column_of), table->matrix_order);

    Table *matrix = table_new(table->name, table->title);
    matrix->never_cut = table->never_cut;
    Column *columns = table_keep(matrix, g_new0(Column, g_hash_table_size(column_of) + 3));
    uint32_t total = 0;
    columns[total++] = table->columns[0];
    for (const GList *name = names; name; name = name->next) {
        g_hash_table_insert(column_of, name->data, GUINT_TO_POINTER(total));
        columns[total++].title = name->data;
    }
    columns[total] = (Column){.key = "total", .title = "Total"};
    columns[total + 1].title = "Share";
    table_set_columns(matrix, columns, total + 2);

    g_autoptr(GHashTable) row_of = g_hash_table_new(g_str_hash, g_str_equal);
    uint64_t whole = 0;
    for (uint32_t i = 0; i < table->rows->len; i++) {
        const Cell *cells = table_cell(table, i, 0);
        Row *row = g_hash_table_lookup(row_of, cells[0].text);
        if (!row) {
            row = add_empty_row(matrix);
            row->cells[0] = cells[0];
            g_hash_table_insert(row_of, (gpointer)cells[0].text, row);
        }
        Cell *cell = &row->cells[GPOINTER_TO_UINT(g_hash_table_lookup(column_of, cells[1].text))];
        *cell = cell_count(cell->integer + cells[2].integer);
        row->cells[total] = cell_count(row->cells[total].integer + cells[2].integer);
        whole += cells[2].integer;
    }
    for (uint32_t i = 0; i < matrix->rows->len; i++) {
        Row *row = matrix->rows->pdata[i];
        row->cells[total + 1] = cell_share(row->cells[total].integer, whole);
    }
    table_sort(matrix, "total");
    return matrix;
}

bool table_shows_column(const Table *table, uint32_t column)
{
    if (!table->columns[column].title || !table_has_column(table, column))
        return false;
    for (uint32_t i = 0; i < table->rows->len; i++)
        if (table_cell(table, i, column)->type != CELL_EMPTY)
            return true;
    return false;
}

bool table_column_is_text(const Table *table, uint32_t column)
{
    bool has_text = false;
    for (uint32_t i = 0; i < table->rows->len; i++) {
        const CellType type = table_cell(table, i, column)->type;
        if (type != CELL_TEXT && type != CELL_EMPTY)
            return false;
        has_text |= type == CELL_TEXT;
    }
    return has_text;
}

char *cell_display(const Cell *cell)
{
    switch (cell->type) {
    case CELL_EMPTY:
        return g_strdup("");
    case CELL_TEXT:
        return display_clean(cell->text);
    case CELL_COUNT:
        return display_count(cell->integer);
    case CELL_SIGNED:
        return display_signed(cell->signed_integer);
    case CELL_NUMBER:
        return g_strdup_printf("%" PRIu64, cell->integer);
    case CELL_ADDRESS:
        return g_strdup_printf("0x%" PRIx64, cell->integer);
    case CELL_SHARE:
        return display_share(cell->real);
    case CELL_RATIO:
        return display_decimal(cell->real, 2);
    }
    g_assert_not_reached();
}
