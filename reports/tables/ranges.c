#include "reports/tables/ranges.h"

#include "reports/document/top_rows.h"
#include "reports/models/narrowing.h"
#include "reports/models/quantity.h"
#include "reports/tables/hardware_cells.h"

#include <inttypes.h>

/* clang-format off */
#define INTERVAL_COLUMNS(name, heading, ...)                                                       \
    {.key = name "_min"}, {.key = name "_max"},                                                    \
    {.key = name "_min_exponent"}, {.key = name "_max_exponent"},                                  \
    {.title = (heading), __VA_ARGS__}
#define INTERVAL_CELLS(table, interval)                                                            \
    cell_scalar((interval)->min), cell_scalar((interval)->max),                                    \
    cell_scalar((interval)->min_exponent), cell_scalar((interval)->max_exponent),                  \
    cell_text(describe_interval(table, interval))
/* clang-format on */

static Cell cell_scalar(Scalar scalar)
{
    return scalar.kind == SCALAR_REAL ? cell_real(scalar.real)
                                      : cell_if(scalar.kind, cell_signed(scalar.integer));
}

/* The digits of a long number, such as an address or a hash, tell nothing. */
static void append_bound(GString *text, Scalar bound)
{
    const long double value = scalar_value(bound);
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (bound.kind == SCALAR_INTEGER && value > -1e7L && value < 1e7L)
        g_string_append_printf(text, "%" PRId64, bound.integer);
    else
        g_string_append(text, g_ascii_formatd(digits, sizeof digits, "%.2g", (double)value));
}

static void append_bounds(GString *text, const char *prefix, Scalar min, Scalar max)
{
    append_bound(g_string_append(text, prefix), min);
    if (scalar_value(min) != scalar_value(max))
        append_bound(g_string_append(g_string_append(text, ".."), prefix), max);
}

static const char *describe_interval(Table *table, const ProfileInterval *interval)
{
    if (!interval_is_known(interval))
        return NULL;
    GString *text = g_string_new(NULL);
    if (interval->min_exponent.kind)
        append_bounds(text, "2^", interval->min_exponent, interval->max_exponent);
    else if (interval->min.kind)
        append_bounds(text, "", interval->min, interval->max);
    if (interval->has_infinity)
        g_string_append(text, text->len ? ", inf" : "inf");
    if (interval->has_nan)
        g_string_append(text, text->len ? ", NaN" : "NaN");
    return table_keep(table, g_string_free(text, false));
}

static const ProfileInterval *input_of(const ProfileValueRange *range, uint32_t index)
{
    static const ProfileInterval unknown;
    return index < range->inputs->len ? &g_array_index(range->inputs, ProfileInterval, index)
                                      : &unknown;
}

/* The data path has a minimum or maximum as a comparison. */
static bool is_on_data_path(const ProfileValueRange *range, const ProfileInstruction *row)
{
    const char *op = g_str_equal(range->op, "minmax") ? "compare" : range->op;
    for (uint32_t i = 0; row->data_operations && i < row->data_operations->len; i++)
        if (g_str_equal(g_array_index(row->data_operations, ProfileOperation, i).op, op))
            return true;
    return false;
}

static void add_range(Table *table, const Labels *labels, const ProfileValueRange *range,
                      const ProfileInstruction *row)
{
    const NumberList *bits = &range->bits;
    const bool has_data_path = labels->profile->has[PART_DATA_PATH];
    TABLE_ADD(table, cell_text(range->op), cell_text(range->type), cell_count(range->count),
              cell_if(bits->count > 0, cell_count(bits->items[0])),
              cell_if(bits->count > 1, cell_count(bits->items[1])),
              cell_if(bits->count > 0, cell_text(table_keep(table, number_list_text(bits, ", ")))),
              INTERVAL_CELLS(table, input_of(range, 0)), INTERVAL_CELLS(table, input_of(range, 1)),
              INTERVAL_CELLS(table, &range->result),
              cell_if(has_data_path, cell_count(is_on_data_path(range, row))),
              cell_if(is_on_data_path(range, row), cell_text("yes")), cell_text(row->text),
              cell_text(row->opcode), LOCATION_CELLS(table, labels, row));
}

static void tables_ranges(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "op", .title = "Op"},
        {.key = "type", .title = "Type"},
        {.key = "count", .title = "Count"},
        {.key = "first_bits"},
        {.key = "second_bits"},
        {.title = "Bits", .sorted_by = "first_bits"},
        INTERVAL_COLUMNS("first", "First input"),
        INTERVAL_COLUMNS("second", "Second input"),
        INTERVAL_COLUMNS("result", "Result", .optional = true, .dropped_last = true),
        {.key = "on_data_path"},
        {.title = "Data", .optional = true},
        {.key = "instruction"},
        {.title = "Opcode", .optional = true},
        LOCATION_COLUMNS,
    };
    const Profile *profile = labels->profile;
    uint64_t unknown = 0;
    bool has_exponents = false;
    TABLE_SET_COLUMNS(table, columns);
    g_autoptr(TopRows) top = top_rows_new(table);
    for (uint32_t i = 0; i < profile->ranges.rows->len; i++) {
        const ProfileValueRange *range = &g_array_index(profile->ranges.rows, ProfileValueRange, i);
        if (range->instruction == PROFILE_NONE)
            continue;
        const ProfileInstruction *row =
            &g_array_index(profile->instructions, ProfileInstruction, range->instruction);
        unknown += range->inputs->len ? 0 : range->count;
        has_exponents |= input_of(range, 0)->min_exponent.kind || range->result.min_exponent.kind;
        if (top_rows_admit(top, (RowRank){is_on_data_path(range, row), range->count}, cell_empty()))
            add_range(table, labels, range, row);
    }
    table_sort_by_two(table, "on_data_path", "count");
    if (unknown)
        table_warn(table, "The values of %s could not be captured, so their rows are blank.",
                   (char *)table_keep(table, display_quantity(unknown, "operation")));
    table_remark(table,
                 "Bits are those that each input needed as a signed number, on this input.%s",
                 has_exponents ? " 2^N is the exponent of a value other than 0." : "");
}

/* clang-format off */
#define NARROWED_COLUMNS(name, heading, ...)                                                       \
    AMOUNT_COLUMNS(name, heading, __VA_ARGS__),                                                    \
    AMOUNT_COLUMNS("narrow_" name, "Narrowed", __VA_ARGS__)
#define NARROWED_CELLS(unit, kind)                                                                 \
    AMOUNT_CELLS((unit)->full[kind].basis, (unit)->full[kind].value),                              \
    AMOUNT_CELLS((unit)->narrow[kind].basis, (unit)->narrow[kind].value)
/* clang-format on */

static void note_saving(Table *table, const Estimate *estimate, const Narrowing *narrowing)
{
    const double saved = narrowing->saved_pj.value;
    g_autofree char *amount = quantity_format(saved * 1e-12, "J");
    g_autofree char *whole = quantity_format(estimate->energy_pj * 1e-12, "J");
    if (narrowing->saved_pj.basis)
        g_ptr_array_add(
            table->findings,
            g_strdup_printf("Narrower units would save %s, of an estimated %s.", amount, whole));
    table_warn(table, NARROWING_CAVEAT);
    if (!narrowing->is_data_path)
        table_remark(table,
                     "Loop counters and addresses are included; --dataflow leaves them out.");
}

static void tables_narrowing(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "op", .title = "Unit"},
        {.key = "type", .title = "Type"},
        {.key = "count", .title = "Count"},
        {.key = "first_bits"},
        {.key = "second_bits"},
        {.title = "Bits", .sorted_by = "first_bits"},
        NARROWED_COLUMNS("energy_pj", "Energy (pJ)"),
        NARROWED_COLUMNS("area_um2", "Area (um2)"),
        NARROWED_COLUMNS("dsp", "DSP"),
        NARROWED_COLUMNS("lut", "LUT"),
        NARROWED_COLUMNS("ff", "FF", .optional = true),
    };
    const Estimate *estimate = labels_estimate(labels);
    g_autoptr(Narrowing) narrowing =
        estimate ? narrowing_new(labels->profile, estimate->model) : NULL;
    TABLE_SET_COLUMNS(table, columns);
    if (!narrowing) {
        table_remark(table, "This needs --model, with the model of an accelerator.");
        return;
    }
    for (uint32_t i = 0; i < narrowing->units->len; i++) {
        const NarrowUnit *unit = &g_array_index(narrowing->units, NarrowUnit, i);
        TABLE_ADD(table, cell_text(unit->op), cell_text(unit->type), cell_count(unit->count),
                  cell_count(unit->bits.items[0]),
                  cell_if(unit->bits.count > 1, cell_count(unit->bits.items[1])),
                  cell_text(table_keep(table, number_list_text(&unit->bits, " x "))),
                  NARROWED_CELLS(unit, FIGURE_ENERGY), NARROWED_CELLS(unit, FIGURE_AREA),
                  NARROWED_CELLS(unit, FIGURE_DSP), NARROWED_CELLS(unit, FIGURE_LUT),
                  NARROWED_CELLS(unit, FIGURE_FF));
    }
    if (table->rows->len)
        note_saving(table, estimate, narrowing);
    else
        table_remark(table, "There are no integer sums or products to narrow.");
}

const TableKind range_tables[] = {
    {"ranges", "Ranges of values", tables_ranges, .on_screen = tables_always, .needs = PART_RANGES,
     .chapter = "Word lengths"},
    {"narrowing", "Narrower units", tables_narrowing, .on_screen = tables_always, .never_cut = true,
     .needs = PART_RANGES},
    {0},
};
