#include "reports/diff/diff.h"

#include "reports/util/display.h"

#include <math.h>

enum { MANY_TIMES = 100 };

const char *diff_keep(Diff *diff, char *text)
{
    g_ptr_array_add(diff->owned, text);
    return text;
}

const char *diff_printf(Diff *diff, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return diff_keep(diff, text);
}

DiffRow *diff_find_row(DiffSection *section, const char *name, const char *detail)
{
    for (uint32_t i = 0; i < section->rows->len; i++) {
        DiffRow *row = &g_array_index(section->rows, DiffRow, i);
        if (g_strcmp0(row->name, name) == 0 && g_strcmp0(row->detail, detail) == 0)
            return row;
    }
    g_array_append_vals(section->rows, &(DiffRow){name, detail}, 1);
    return &g_array_index(section->rows, DiffRow, section->rows->len - 1);
}

const DiffRow *diff_total(const Diff *diff, const char *name)
{
    const DiffSection *summary = &diff->sections[DIFF_SUMMARY];
    for (uint32_t i = 0; i < summary->rows->len; i++)
        if (g_str_equal(diff_row(summary, i)->name, name))
            return diff_row(summary, i);
    return NULL;
}

const char *diff_detail_title(DiffSectionId section, const DiffRow *row)
{
    static const char *const titles[][2] = {
        {"bytes_read", "bytes read"}, {"bytes_written", "bytes written"},
        {"d1_misses", "D1 misses"},   {"ll_misses", "LL misses"},
        {"i1_misses", "I1 misses"},
    };
    const bool is_measure = section == DIFF_MEMORY || section == DIFF_OBJECTS ||
                            section == DIFF_MISSES || section == DIFF_MISS_LINES;
    for (size_t i = 0; is_measure && i < G_N_ELEMENTS(titles); i++)
        if (g_strcmp0(row->detail, titles[i][0]) == 0)
            return titles[i][1];
    return row->detail;
}

static char *display_value(const DiffRow *row, int side)
{
    const double estimate = row->estimates[side];
    if (!row->is_estimate)
        return display_count(row->counts[side]);
    return estimate < 1e3 || estimate > 1e18 ? display_decimal(estimate, 0)
                                             : display_count((uint64_t)round(estimate));
}

char *diff_describe_factor(const DiffRow *row)
{
    const long double old = diff_value(row, OLD), new = diff_value(row, NEW);
    if (old <= 0 || new < MANY_TIMES * old)
        return NULL;
    return display_quantity((uint64_t)MIN(roundl(new / old), 0x1p63L), "time");
}

char *diff_describe(const DiffRow *row, const char *unit)
{
    g_autofree char *old = display_value(row, OLD);
    g_autofree char *new = display_value(row, NEW);
    const long double change = diff_change(row);
    if (change == 0 || diff_value(row, OLD) == 0)
        return g_strdup_printf("%s to %s%s", old, new, unit);
    g_autofree char *times = diff_describe_factor(row);
    if (times)
        return g_strdup_printf("%s to %s%s (%s)", old, new, unit, times);
    g_autofree char *percent =
        display_decimal((double)(100 * fabsl(change) / diff_value(row, OLD)), 0);
    return g_strdup_printf("%s to %s%s (%c%s%%)", old, new, unit, change > 0 ? '+' : '-', percent);
}

void diff_free(Diff *diff)
{
    for (int s = OLD; s < SIDES; s++)
        diff_side_clear(&diff->sides[s]);
    for (size_t i = 0; i < DIFF_SECTIONS; i++)
        g_array_unref(diff->sections[i].rows);
    g_ptr_array_unref(diff->explanation);
    g_ptr_array_unref(diff->warnings);
    g_ptr_array_unref(diff->owned);
    g_free(diff);
}
