/* A table: columns, and rows of typed cells. It is built once, and every format renders it. */
#pragma once

#include "reports/util/display.h"

typedef enum {
    CELL_EMPTY, /* unknown, or does not apply; never the same as 0 */
    CELL_TEXT,
    CELL_COUNT,
    CELL_SIGNED,
    CELL_NUMBER, /* an id or a line: no separators */
    CELL_ADDRESS,
    CELL_SHARE,
    CELL_RATIO,
} CellType;

typedef struct {
    CellType type;
    union {
        const char *text;
        uint64_t integer;
        int64_t signed_integer;
        double real; /* a share is a fraction of 1 */
    };
} Cell;

/* A column without a key is only for people, and one without a title only for scripts. People are
 * not shown a column whose cells are all empty. */
typedef struct {
    const char *key, *title;
    Elision elision;
    /* The column exists only if this need is met, and then comes last in CSV. 0 is no need. */
    uint32_t needs;
    bool optional;   /* may be left out where there is no room */
    bool lingers;    /* but only after the optional ones that do not */
    bool yields;     /* is optional beside one that lingers */
    bool blank_zero; /* in text, where most cells are 0 and would hide the others */
    bool caption;    /* the last column only: may go above its row where there is no room */
    /* The rest is for a page, whose reader scrolls and sorts. */
    bool leads;            /* goes before the columns that do not */
    bool heat;             /* its counts shade the rows */
    bool bar;              /* its text is a row of '#' */
    const char *sorted_by; /* the key of the number that its text stands for */
} Column;

typedef struct {
    bool pinned;     /* stands for something unknown, and so is never cut */
    bool decoration; /* only for people */
    Cell cells[];
} Row;

typedef enum {
    LAYOUT_LIST,
    LAYOUT_RECORD, /* one row, which people read as labels and values */
    LAYOUT_MATRIX, /* rows of two names and a count, which people read as table_pivot() has them */
} Layout;

typedef struct {
    const char *name, *title;
    const char *subtitle; /* may be NULL */
    const char *chapter;  /* its heading in a list of contents; may be NULL */
    const char *series;   /* if it is one of many with its name, the title of them all */
    const Column *columns;
    uint32_t column_count;
    uint64_t needs_met; /* a bit for each value of a column's `needs` */
    GPtrArray *rows;    /* Row */
    Layout layout;
    bool whole;                /* misleading in part, so never cut */
    bool shares_overlap;       /* they make no sum, so none is given for the rows that are cut */
    GCompareFunc matrix_order; /* of a matrix's second names */
    const char *beside;  /* the name of a table whose lines it may share, if that comes before it */
    GPtrArray *warnings; /* char *: what every reader must know to trust the numbers */
    GPtrArray *findings; /* char *: what follows from the rows, for people */
    GPtrArray *remarks;  /* char *: asides for people */
    GPtrArray *owned;
} Table;

/* The name, title and columns must outlive the table: see table_keep(). */
Table *table_new(const char *name, const char *title);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

void table_set_columns(Table *table, const Column *columns, uint32_t count);
#define TABLE_SET_COLUMNS(table, columns) table_set_columns(table, columns, G_N_ELEMENTS(columns))

/* Copies the cells, one for each column, but not their text. */
Row *table_add(Table *table, const Cell *cells, size_t count);
#define TABLE_ADD(table, ...)                                                                      \
    table_add(table, (const Cell[]){__VA_ARGS__}, sizeof((Cell[]){__VA_ARGS__}) / sizeof(Cell))

/* Returns `memory`, which is now freed with the table. */
void *table_keep(Table *table, void *memory);
const char *table_printf(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

void table_warn(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
void table_remark(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The index of a column that the table is known to have. */
uint32_t table_column(const Table *table, const char *key);

static inline const Cell *table_cell(const Table *table, uint32_t row, uint32_t column)
{
    return &((const Row *)table->rows->pdata[row])->cells[column];
}

/* Largest first in the column `key`; ties go by the text cells, and then stay as they were. */
void table_sort(Table *table, const char *key);
/* The same, but ties go first by the column `second_key`. */
void table_sort_by_two(Table *table, const char *key, const char *second_key);

/* Keeps the first `top` rows (0 for all) and the pinned ones, and remarks on the rest. */
void table_cut(Table *table, uint64_t top);

/* A matrix with a row for each first name, a column for each second, and the rows' totals. It
 * borrows the text of `table`. */
Table *table_pivot(const Table *table);

static inline bool table_has_column(const Table *table, uint32_t column)
{
    const uint32_t need = table->columns[column].needs;
    return need == 0 || table->needs_met >> need & 1;
}

bool table_shows_column(const Table *table, uint32_t column);   /* to people */
bool table_column_is_text(const Table *table, uint32_t column); /* and has no numbers */

/* The cell as people read it, cleaned. The caller frees it. */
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

static inline Cell cell_if(bool known, Cell cell)
{
    return known ? cell : cell_empty();
}
