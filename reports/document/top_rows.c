#include "reports/document/top_rows.h"

#include "reports/profile/schema/order.h"

struct TopRows {
    Table *table;
    GArray *best;   /* The ranks of the admitted rows that may be among the best. */
    RowRank lowest; /* At least as many rows as are shown have this rank or a higher one. */
};

TopRows *top_rows_new(Table *table)
{
    TopRows *top = g_new(TopRows, 1);
    *top = (TopRows){table, g_array_new(false, false, sizeof(RowRank))};
    return top;
}

void top_rows_free(TopRows *top)
{
    g_array_unref(top->best);
    g_free(top);
}

static int highest_first(gconstpointer left, gconstpointer right)
{
    const RowRank *a = left, *b = right;
    return ORDER_BY_TWO(b->first, a->first, b->second, a->second);
}

bool top_rows_admit(TopRows *top, RowRank rank, Cell share)
{
    Table *table = top->table;
    if (table->top == 0)
        return true;
    /* A row that only equals the lowest is admitted, since its text decides. */
    if (highest_first(&rank, &top->lowest) > 0) {
        table->hidden.count++;
        table->hidden.share += share.type == CELL_SHARE ? share.real : 0;
        return false;
    }
    g_array_append_val(top->best, rank);
    if (top->best->len / 2 >= table->top) {
        g_array_sort(top->best, highest_first);
        g_array_set_size(top->best, (guint)table->top);
        top->lowest = g_array_index(top->best, RowRank, table->top - 1);
    }
    return true;
}
