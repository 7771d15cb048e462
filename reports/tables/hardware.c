/* What the counts would cost in hardware: one model's rows, several models side by side, and a
 * sized design. */
#include "reports/tables/hardware.h"

#include "reports/models/quantity.h"
#include "reports/models/sizing.h"

#include <math.h>

/* A figure has two columns: scripts get it as it is, and people rounded and with separators. */
/* clang-format off */
#define AMOUNT_COLUMNS(name, heading, ...) {.key = (name)}, {.title = (heading), __VA_ARGS__}
#define AMOUNT_CELLS(known, value)                                                                 \
    cell_if(known, cell_real(value)), cell_if(known, rounded(value))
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

static Cell rounded(double value)
{
    const bool is_whole = value >= 1000 || value == floor(value);
    return is_whole && value < 1e18 ? cell_count((uint64_t)llround(value)) : cell_real(value);
}

static Cell cell_fraction(bool known, double fraction)
{
    return cell_if(known, (Cell){.type = CELL_SHARE, .real = fraction});
}

static Cell cell_quantity(Table *table, bool known, double value, const char *unit)
{
    return cell_if(known, cell_text(table_keep(table, quantity_format(value, unit))));
}

static void add_sentences(GPtrArray *to, const GPtrArray *sentences)
{
    for (uint32_t i = 0; i < sentences->len; i++)
        if (!g_ptr_array_find_with_equal_func(to, sentences->pdata[i], g_str_equal, NULL))
            g_ptr_array_add(to, g_strdup(sentences->pdata[i]));
}

/* The resources of `count` times the entry; unknown for none. */
static void multiply_resources(const ModelEntry *entry, double count, EstimateSum *sums)
{
    for (FigureKind kind = FIGURE_AREA; count > 0 && kind < FIGURE_KINDS; kind++)
        estimate_sum_add(&sums[kind], count, entry->figures[kind]);
}

static Basis resource_basis(const ModelEntry *entry)
{
    Basis basis = BASIS_NONE;
    for (FigureKind kind = FIGURE_AREA; kind < FIGURE_KINDS; kind++)
        basis = MAX(basis, entry->figures[kind].basis);
    return basis;
}

static void add_estimate_row(Table *table, const Estimate *estimate, const EstimateRow *row)
{
    static const char letters[] = "-PDA";
    const Figure energy = row->unit->figures[FIGURE_ENERGY];
    const Figure cycles = row->unit->figures[FIGURE_CYCLES];
    const Basis resources = resource_basis(row->unit);
    EstimateSum sums[FIGURE_KINDS] = {0};
    multiply_resources(row->unit, row->group == ESTIMATE_MEMORY ? (double)row->capacity : 1, sums);
    const Cell unpriced = cell_text("not priced");
    TABLE_ADD(
        table, cell_text(model_name(estimate->model)), cell_text(row->op), cell_text(row->type),
        cell_text(table_keep(table, estimate_row_name(row))), cell_count(row->count),
        AMOUNT_CELLS(energy.basis, energy.value), cell_if(energy.basis, cell_real(row->energy_pj)),
        energy.basis ? rounded(row->energy_pj) : unpriced,
        cell_fraction(energy.basis && estimate->energy_pj > 0,
                      row->energy_pj / estimate->energy_pj),
        AMOUNT_CELLS(cycles.basis, cycles.value), cell_if(cycles.basis, cell_real(row->cycles)),
        cycles.basis ? rounded(row->cycles) : unpriced,
        cell_text(table_printf(table, "%c%c%c", letters[energy.basis], letters[cycles.basis],
                               letters[resources])),
        RESOURCE_CELLS(sums), cell_text(model_basis_name(energy.basis)),
        cell_text(model_basis_name(cycles.basis)), cell_text(model_basis_name(resources)));
}

static void remark_on_omissions(Table *table, const Estimate *estimate)
{
    static const char *const roles[][2] = {{"address", "address arithmetic"},
                                           {"control", "control"},
                                           {"wiring", "wiring"},
                                           {"shared", "sharing the cycle of another"}};
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t role = 0; role < G_N_ELEMENTS(roles); role++) {
        g_autoptr(GString) list = g_string_new(NULL);
        for (uint32_t i = 0; i < estimate->left_out->len; i++) {
            const EstimateOmission *row = &g_array_index(estimate->left_out, EstimateOmission, i);
            g_autofree char *name = g_strjoin(" ", row->op, row->type, NULL);
            g_autofree char *count = display_count(row->count);
            if (g_str_equal(row->role, roles[role][0]))
                g_string_append_printf(list, ", %s (%s)", name, count);
        }
        if (list->len)
            g_string_append_printf(text, "; as %s%s", roles[role][1], list->str);
    }
    if (text->len)
        table_remark(table, "Left out:%s.", text->str + 1);
}

static void tables_estimate(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "model"},
        {.key = "op"},
        {.key = "type"},
        {.title = "For"},
        {.key = "count", .title = "Count"},
        AMOUNT_COLUMNS("unit_energy_pj", "x pJ"),
        AMOUNT_COLUMNS("energy_pj", "Energy (pJ)"),
        {.key = "percent", .title = "Share", .optional = true},
        AMOUNT_COLUMNS("unit_cycles", "x cycles"),
        AMOUNT_COLUMNS("cycles", "Cycles"),
        {.title = "Basis", .optional = true},
        RESOURCE_COLUMNS,
        {.key = "energy_basis"},
        {.key = "cycles_basis"},
        {.key = "area_basis"},
    };
    const Estimate *estimate = labels_estimate(labels);
    const EstimateSum *sums = estimate->sums;
    TABLE_SET_COLUMNS(table, columns);
    table->title = table_printf(table, "%s for %s", table->title, model_name(estimate->model));
    for (uint32_t i = 0; i < estimate->rows->len; i++)
        add_estimate_row(table, estimate, &g_array_index(estimate->rows, EstimateRow, i));
    const Cell none = cell_empty();
    TABLE_ADD(table, none, none, none, cell_text(estimate->unpriced ? "Total priced" : "Total"),
              none, none, none, SUM_CELLS(sums[FIGURE_ENERGY]), none, none, none,
              SUM_CELLS(sums[FIGURE_CYCLES]), none, RESOURCE_CELLS(sums), none, none, none)
        ->decoration = true;

    table_remark(table,
                 "Basis, of the energy, cycles and area: P published, D derived, A assumed.");
    if (!model_is_cpu(estimate->model))
        table_remark(table, "Cycles are for one thing at a time, and area for one unit of each "
                            "kind; --clock and --rate size a design.");
    remark_on_omissions(table, estimate);
    add_sentences(table->remarks, estimate->assumptions);
    table_warn(table, ESTIMATE_CAVEAT);
    add_sentences(table->warnings, estimate->warnings);
}

static Cell cell_verdict(const Sizing *sizing)
{
    return cell_if(sizing->verdict != VERDICT_UNKNOWN,
                   cell_text(sizing->verdict == VERDICT_FITS ? "yes" : "no"));
}

static void tables_models(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "model", .title = "Model", .elision = ELIDE_START},
        {.key = "energy_pj"},
        {.title = "Energy", .sorted_by = "energy_pj"},
        {.key = "relative", .title = "x first"},
        AMOUNT_COLUMNS("cycles", "Cycles"),
        {.key = "unpriced", .title = "Unpriced", .blank_zero = true},
        {.key = "power_mw"},
        {.title = "Power", .sorted_by = "power_mw"},
        {.key = "fits", .title = "Fits"},
        RESOURCE_COLUMNS,
    };
    static const Sizing unsized;
    const Hardware *hardware = &labels->hardware;
    const double first = labels_estimate(labels)->energy_pj;
    TABLE_SET_COLUMNS(table, columns);
    table_warn(table, ESTIMATE_CAVEAT);
    for (uint32_t i = 0; i < labels->estimates->len; i++) {
        const Estimate *estimate = labels->estimates->pdata[i];
        g_autoptr(Sizing) sized =
            hardware->rate > 0 ? sizing_new(estimate, hardware->clock_hz, hardware->rate) : NULL;
        const Sizing *sizing = sized ? sized : &unsized;
        const EstimateSum *resources = sized ? sized->resources : estimate->sums;
        const bool known = estimate->sums[FIGURE_ENERGY].is_known;
        TABLE_ADD(table, cell_text(model_name(estimate->model)),
                  cell_if(known, cell_real(estimate->energy_pj)),
                  cell_quantity(table, known, estimate->energy_pj / 1e12, "J"),
                  cell_if(known && first > 0, cell_real(estimate->energy_pj / first)),
                  SUM_CELLS(estimate->sums[FIGURE_CYCLES]), cell_count(estimate->unpriced),
                  cell_if(known && sized, cell_real(sizing->power_mw)),
                  cell_quantity(table, known && sized, sizing->power_mw / 1e3, "W"),
                  cell_verdict(sizing), RESOURCE_CELLS(resources));
        add_sentences(table->warnings, estimate->warnings);
        for (uint32_t k = 0; sized && k < sized->warnings->len; k++)
            table_warn(table, "%s: %s", model_name(estimate->model),
                       (const char *)sized->warnings->pdata[k]);
    }
    table_remark(table, "Cycles are for one thing at a time, and area for %s.",
                 hardware->rate > 0 ? "the sized design" : "one unit of each kind");
    if (hardware->rate > 0)
        table_remark(table, "Whether an accelerator fits is known only from a run with --dataflow "
                            "and its latencies.");
}

static Sizing *size_first(const Labels *labels)
{
    return sizing_new(labels_estimate(labels), labels->hardware.clock_hz, labels->hardware.rate);
}

static const char *describe_storage(Table *table, const Estimate *estimate)
{
    g_autofree char *bytes = display_quantity(estimate->storage_bytes, "byte");
    return estimate->storage_source ? table_printf(table, "%s", bytes) : NULL;
}

static void remark_on_storage(Table *table, const Profile *profile)
{
    if (profile->has[PART_OBJECTS])
        table_remark(table, "The storage is the working set of all the calls.");
    else if (profile->has[PART_HEAP])
        table_remark(table, "The storage is the heap blocks and globals that were touched, whole "
                            "and without the stack; --cache records the working set.");
    else
        table_warn(table, "The storage is unknown; --cache records the working set.");
    if (profile->run.summed > 1 && (profile->has[PART_OBJECTS] || profile->has[PART_HEAP]))
        table_remark(table, "That is for the mean of the processes that were summed.");
}

static void tables_sizing(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "model"},
        {.key = "clock_hz"},
        {.title = "Clock"},
        AMOUNT_COLUMNS("rate", "Calls a second"),
        AMOUNT_COLUMNS("budget_cycles", "Cycles a call has"),
        AMOUNT_COLUMNS("call_cycles", "Cycles it takes"),
        AMOUNT_COLUMNS("max_rate", "Most calls a second"),
        {.key = "fits"},
        {.key = "bytes_per_second"},
        {.title = "Memory bandwidth"},
        {.key = "storage_bytes"},
        {.key = "storage_source"},
        {.title = "On-chip storage"},
        RESOURCE_COLUMNS,
        {.key = "power_mw"},
        {.title = "Dynamic power"},
    };
    g_autoptr(Sizing) sizing = size_first(labels);
    const Estimate *estimate = sizing->estimate;
    const bool has_power = estimate->sums[FIGURE_ENERGY].is_known;
    TABLE_SET_COLUMNS(table, columns);
    table->layout = LAYOUT_RECORD;
    table->title = table_printf(table, "%s for %s", table->title, model_name(estimate->model));
    TABLE_ADD(table, cell_text(model_name(estimate->model)), cell_real(sizing->clock_hz),
              cell_quantity(table, true, sizing->clock_hz, "Hz"), AMOUNT_CELLS(true, sizing->rate),
              AMOUNT_CELLS(true, sizing->budget),
              AMOUNT_CELLS(sizing->has_call_cycles, sizing->call_cycles),
              AMOUNT_CELLS(sizing->call_cycles > 0, sizing->clock_hz / sizing->call_cycles),
              cell_verdict(sizing), cell_real(sizing->bytes_per_second),
              cell_quantity(table, true, sizing->bytes_per_second, "B/s"),
              cell_if(estimate->storage_source, cell_count(estimate->storage_bytes)),
              cell_text(estimate->storage_source), cell_text(describe_storage(table, estimate)),
              RESOURCE_CELLS(sizing->resources), cell_if(has_power, cell_real(sizing->power_mw)),
              cell_quantity(table, has_power, sizing->power_mw / 1e3, "W"));
    g_ptr_array_add(table->findings, g_strdup(sizing->finding));
    table_warn(table, "A first-order estimate, to which the notes of the table 'estimate' apply.");
    remark_on_storage(table, estimate->profile);
    add_sentences(table->warnings, sizing->warnings);
}

static const char *unit_name(Table *table, const SizedUnit *unit)
{
    static const char *const nouns[][2] = {
        {"add", "adder"}, {"mul", "multiplier"}, {"div", "divider"}, {"compare", "comparator"}};
    if (unit->is_port)
        return table_printf(table, "%s port (bytes)", unit->op);
    for (size_t i = 0; i < G_N_ELEMENTS(nouns); i++)
        if (g_str_equal(unit->op, nouns[i][0]))
            return table_printf(table, "%s %s", unit->type, nouns[i][1]);
    return table_printf(table, "%s %s unit", unit->type, unit->op);
}

static void tables_units(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "op"},
        {.key = "type"},
        {.title = "Unit"},
        AMOUNT_COLUMNS("per_call", "Per call"),
        AMOUNT_COLUMNS("interval", "x cycles"),
        {.key = "needed", .title = "Needed"},
        {.key = "busy_percent", .title = "Busy"},
        RESOURCE_COLUMNS,
    };
    g_autoptr(Sizing) sizing = size_first(labels);
    TABLE_SET_COLUMNS(table, columns);
    for (uint32_t i = 0; i < sizing->units->len; i++) {
        const SizedUnit *unit = &g_array_index(sizing->units, SizedUnit, i);
        const bool known = unit->needed > 0;
        EstimateSum sums[FIGURE_KINDS] = {0};
        multiply_resources(unit->entry, unit->is_port ? 0 : unit->needed, sums);
        TABLE_ADD(table, cell_text(unit->op), cell_text(unit->type),
                  cell_text(unit_name(table, unit)), AMOUNT_CELLS(true, unit->per_call),
                  AMOUNT_CELLS(known, unit->interval), cell_if(known, rounded(unit->needed)),
                  cell_fraction(known, unit->load / unit->needed), RESOURCE_CELLS(sums));
    }
    if (model_is_cpu(sizing->estimate->model))
        table_remark(table, "A CPU's units are not sized.");
}

static bool with_several_models(const Labels *labels)
{
    return labels->estimates->len > 1;
}

const TableKind hardware_tables[] = {
    {"estimate", "Estimate", tables_estimate, .on_screen = tables_always, .whole = true,
     .needs = NEEDS_MODEL, .chapter = "Hardware"},
    {"sizing", "Sizing", tables_sizing, .on_screen = tables_always, .whole = true,
     .needs = NEEDS_SIZING},
    {"units", "Units needed", tables_units, .on_screen = tables_always, .whole = true,
     .needs = NEEDS_SIZING},
    {"models", "Models side by side", tables_models, .on_screen = with_several_models,
     .whole = true, .needs = NEEDS_MODEL},
    {0},
};
