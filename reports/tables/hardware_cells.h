/* The columns and cells that the tables of estimates and of schedules share. */
#pragma once

#include "reports/models/quantity.h"
#include "reports/schedule/design_space.h"
#include "reports/tables/tables.h"

#include <math.h>

/* Each figure has two columns, because CSV gets it unrounded, while people get it rounded and with
 * separators. */
/* clang-format off */
#define AMOUNT_COLUMNS(name, heading, ...) {.key = (name)}, {.title = (heading), __VA_ARGS__}
#define AMOUNT_CELLS(known, value)                                                                 \
    cell_if(known, cell_real(value)), cell_if(known, cell_rounded(value))
#define SUM_CELLS(sum) AMOUNT_CELLS((sum).is_known, (sum).value)

#define RESOURCE_COLUMNS                                                                           \
    AMOUNT_COLUMNS("area_um2", "Area (um2)", .optional = true),                                    \
    AMOUNT_COLUMNS("dsp", "DSP", .optional = true),                                                \
    AMOUNT_COLUMNS("lut", "LUT", .optional = true),                                                \
    AMOUNT_COLUMNS("ff", "FF", .optional = true)
#define RESOURCE_CELLS(sums)                                                                       \
    SUM_CELLS((sums)[FIGURE_AREA]), SUM_CELLS((sums)[FIGURE_DSP]),                                 \
    SUM_CELLS((sums)[FIGURE_LUT]), SUM_CELLS((sums)[FIGURE_FF])
/* clang-format on */

static inline Cell cell_rounded(double value)
{
    const bool is_whole = value >= 1000 || value == floor(value);
    return is_whole && value < 1e18 ? cell_count((uint64_t)llround(value)) : cell_real(value);
}

static inline Cell cell_fraction(bool known, double fraction)
{
    return cell_if(known, (Cell){.type = CELL_SHARE, .real = fraction});
}

static inline Cell cell_quantity(Table *table, bool known, double value, const char *unit)
{
    return cell_if(known, cell_text(table_keep(table, quantity_format(value, unit))));
}

/* Copies the sentences that `to` does not have yet. */
static inline void add_sentences(GPtrArray *to, const GPtrArray *sentences)
{
    for (uint32_t i = 0; i < sentences->len; i++)
        if (!g_ptr_array_find_with_equal_func(to, sentences->pdata[i], g_str_equal, NULL))
            g_ptr_array_add(to, g_strdup(sentences->pdata[i]));
}

static inline Cell cell_verdict(Verdict verdict)
{
    return cell_if(verdict != VERDICT_UNKNOWN, cell_text(verdict == VERDICT_FITS ? "yes" : "no"));
}
