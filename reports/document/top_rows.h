/* Spares a long table the rows that --top would cut anyway. A large program has a million rows in
 * some tables, of which a report shows eight. */
#pragma once

#include "reports/document/table.h"

/* A row's values in the two columns that its table is sorted by. */
typedef struct {
    uint64_t first, second;
} RowRank;

typedef struct TopRows TopRows;

TopRows *top_rows_new(Table *table);
void top_rows_free(TopRows *top);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TopRows, top_rows_free)

/* Returns true if the row has to be added. If enough others outrank it, it is only counted among
 * the table's hidden rows, with `share`, which is its first cell of the type CELL_SHARE. */
bool top_rows_admit(TopRows *top, RowRank rank, Cell share);
