#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "reports/document/top_rows.h"

/* The shares are fractions of a power of two, so their sum is exact in any order. */
enum { ROWS = 2000, WHOLE = 1 << 16 };

/* Ranks are few, so many rows tie and are ordered by their names. */
static Table *build_and_cut(uint64_t top, bool may_leave_out, uint32_t *added)
{
    static const Column columns[] = {{"first"}, {"second"}, {"share"}, {"name"}};
    Table *table = table_new("test", "Test");
    TABLE_SET_COLUMNS(table, columns);
    table->top = may_leave_out ? top : 0;
    g_autoptr(TopRows) rows = top_rows_new(table);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t i = 0; i < ROWS; i++) {
        const uint32_t bits = g_rand_int(random);
        const RowRank rank = {bits % 16, bits / 16 % 4};
        const Cell share = cell_share(rank.first, WHOLE);
        if (top_rows_admit(rows, rank, share))
            TABLE_ADD(table, cell_count(rank.first), cell_count(rank.second), share,
                      cell_text(table_printf(table, "%u", bits)));
    }
    *added = table->rows->len;
    table_sort_by_two(table, "first", "second");
    table_cut(table, top);
    return table;
}

static void leaving_rows_out_does_not_change_the_cut_table(void **state)
{
    static const uint64_t tops[] = {1, 8, 100, ROWS / 2, ROWS - 1};
    for (size_t i = 0; i < G_N_ELEMENTS(tops); i++) {
        uint32_t all = 0, some = 0;
        g_autoptr(Table) whole = build_and_cut(tops[i], false, &all);
        g_autoptr(Table) spared = build_and_cut(tops[i], true, &some);
        assert_int_equal(all, ROWS);
        assert_int_equal(some < ROWS, tops[i] < ROWS / 2);
        assert_int_equal(spared->rows->len, tops[i]);
        for (uint32_t row = 0; row < tops[i]; row++)
            assert_string_equal(table_cell(spared, row, 3)->text, table_cell(whole, row, 3)->text);
        assert_string_equal(spared->remarks->pdata[0], whole->remarks->pdata[0]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(leaving_rows_out_does_not_change_the_cut_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
