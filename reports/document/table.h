/* A table has columns, and rows of typed cells. It is built once, and every format renders it. */
#pragma once

#include "reports/util/display.h"

typedef enum {
    CELL_EMPTY, /* The value is unknown or does not apply, which differs from 0. */
    CELL_TEXT,
    CELL_COUNT,
    CELL_SIGNED,
    CELL_NUMBER, /* An id or a line number is shown without thousands separators. */
    CELL_ADDRESS,
    CELL_SHARE,
    CELL_RATIO,
} CellType;

typedef struct {
    CellType type;
    uint32_t link; /* If this is not 0, HTML links the cell to the document's view `link - 1`. */
    union {
        const char *text;
        uint64_t integer;
        int64_t signed_integer;
        double real; /* A share is held as a fraction of 1. */
    };
} Cell;

/* CSV shows the columns that have a key, and the formats for people show those that have a title.
 * The latter also hide a column whose cells are all empty. */
typedef struct {
    const char *key, *title;
    Elision elision;
    /* The column exists only if this need (see TableKind) is met, and then comes last in CSV. With
     * 0 it always exists. */
    uint32_t needs;
    bool optional;     /* Text may drop the column if the table is too wide. */
    bool dropped_last; /* Text drops this optional column only after the other optional ones. */
    bool optional_if_crowded; /* The column is optional in a table that shows a `dropped_last`
                                 column. */
    /* Zeros are left blank, because there are so many that they would hide the other counts. */
    bool blank_zero;
    /* If the table is too wide, this cell moves above its row. Only the last column can be a
     * caption. */
    bool caption;
    /* The remaining members are for HTML, whose reader can scroll and sort. */
    bool goes_first;       /* The column moves in front of those without this flag. */
    bool heat;             /* Rows are shaded by their count in this column. */
    bool bar;              /* The cells are runs of '#', which are drawn as bars. */
    bool links_to_offset;  /* A cell's link leads to the instruction at the row's `link_offset`. */
    const char *sorted_by; /* The column sorts by the numbers in the column with this key. */
} Column;

typedef struct {
    bool pinned;          /* The row counts something unknown, so --top never hides it. */
    bool decoration;      /* The row is for people only, and CSV leaves it out. */
    uint64_t link_offset; /* With 0, links lead to the top of their function's view. */
    Cell cells[];
} Row;

typedef enum {
    LAYOUT_LIST,
    LAYOUT_RECORD, /* The table has one row, which people see as labels and values. */
    /* Each row has two names and a count. People see the matrix that table_pivot() makes of
     * them. */
    LAYOUT_MATRIX,
} TableLayout;

typedef struct {
    const char *name, *title;
    const char *subtitle; /* The subtitle may be NULL. */
    const char *chapter;  /* HTML lists the table under this heading. It may be NULL. */
    const char *series;   /* If several tables share this one's name, this is their common title. */
    const Column *columns;
    uint32_t column_count;
    uint32_t link; /* A function's disassembly has the link to that function, as a Cell would. */
    uint64_t needs_met; /* Bit N is set if the columns whose `needs` is N exist. */
    GPtrArray *rows;    /* Row */
    TableLayout layout;
    bool never_cut; /* A part of the table would mislead, so --top does not apply. */
    /* If this is not 0, the table will be cut to so many rows, and so its builder may leave others
     * out through top_rows.h. `hidden` sums those. */
    uint64_t top;
    struct {
        uint32_t count;
        double share;
    } hidden;
    /* The rows' shares overlap, so the share of the hidden rows cannot be summed. */
    bool shares_overlap;
    GCompareFunc matrix_order; /* This orders the columns of a matrix by their names. */
    /* Text may put this table to the right of the preceding table, if that has this name. */
    const char *beside;
    GPtrArray *warnings; /* Warnings (char *) qualify the numbers, so CSV has them too. */
    GPtrArray *findings; /* Findings (char *) are conclusions from the rows, for people. */
    GPtrArray *remarks;  /* Remarks (char *) help people to read the table. */
    GPtrArray *owned;
} Table;

/* The name, title and columns must live as long as the table. table_keep() can own them. */
Table *table_new(const char *name, const char *title);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

void table_set_columns(Table *table, const Column *columns, uint32_t count);
#define TABLE_SET_COLUMNS(table, columns) table_set_columns(table, columns, G_N_ELEMENTS(columns))

/* Appends a row with one cell for each column. The cells are copied, but their text is not. */
Row *table_add(Table *table, const Cell *cells, size_t count);
#define TABLE_ADD(table, ...)                                                                      \
    table_add(table, (const Cell[]){__VA_ARGS__}, sizeof((Cell[]){__VA_ARGS__}) / sizeof(Cell))

/* Returns `memory`, which is now freed with the table. */
void *table_keep(Table *table, void *memory);
const char *table_printf(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

void table_warn(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
void table_remark(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Returns the index of the column with this key, which must exist. */
uint32_t table_column(const Table *table, const char *key);

static inline const Cell *table_cell(const Table *table, uint32_t row, uint32_t column)
{
    return &((const Row *)table->rows->pdata[row])->cells[column];
}

/* Sorts the rows by the column `key`, largest first. Ties are ordered by their text cells, and
 * otherwise keep their order. */
void table_sort(Table *table, const char *key);
/* Sorts like table_sort(), but breaks ties by the column `second_key` first. */
void table_sort_by_two(Table *table, const char *key, const char *second_key);

/* Keeps the first `top` rows (0 for all) and the pinned ones, and adds a remark that counts the
 * hidden rows. */
void table_cut(Table *table, uint64_t top);

/* Turns a LAYOUT_MATRIX table into one with a row for each first name, a column for each second
 * name, and the rows' totals. The result borrows the text of `table`. */
Table *table_pivot(const Table *table);

static inline bool table_has_column(const Table *table, uint32_t column)
{
    const uint32_t need = table->columns[column].needs;
    return need == 0 || table->needs_met >> need & 1;
}

/* Tells whether the formats for people show the column. */
bool table_shows_column(const Table *table, uint32_t column);
/* Tells whether the column has text and no numbers. */
bool table_column_is_text(const Table *table, uint32_t column);

/* Formats a cell for people, with control characters escaped. The caller frees the text. */
char *cell_display(const Cell *cell);

static inline Cell cell_empty(void)
{
    return (Cell){.type = CELL_EMPTY};
}

static inline Cell cell_text(const char *text)
{
    return text ? (Cell){.type = CELL_TEXT, .text = text} : cell_empty();
}

static inline Cell cell_count(uint64_t count)
{
    return (Cell){.type = CELL_COUNT, .integer = count};
}

static inline Cell cell_signed(int64_t number)
{
    return (Cell){.type = CELL_SIGNED, .signed_integer = number};
}

static inline Cell cell_number(uint64_t number)
{
    return (Cell){.type = CELL_NUMBER, .integer = number};
}

static inline Cell cell_address(uint64_t address)
{
    return (Cell){.type = CELL_ADDRESS, .integer = address};
}

static inline Cell cell_share(uint64_t part, uint64_t whole)
{
    return whole ? (Cell){.type = CELL_SHARE, .real = (double)part / (double)whole} : cell_empty();
}

static inline Cell cell_ratio(uint64_t over, uint64_t under)
{
    return under ? (Cell){.type = CELL_RATIO, .real = (double)over / (double)under} : cell_empty();
}

static inline Cell cell_real(double value)
{
    return (Cell){.type = CELL_RATIO, .real = value};
}

/* Links a cell to the view of a function, unless `function` is UINT32_MAX. */
static inline Cell cell_link(Cell cell, uint32_t function)
{
    cell.link = cell.type == CELL_EMPTY ? 0 : function + 1;
    return cell;
}

static inline Cell cell_if(bool known, Cell cell)
{
    return known ? cell : cell_empty();
}
