/* Shows what the counts would cost in hardware: one model's estimate, several models side by side,
 * and a sized design. */
#include "reports/tables/hardware.h"

#include "reports/schedule/sizing.h"
#include "reports/tables/hardware_cells.h"

/* Adds the area and FPGA resources of `count` copies of the entry to `sums`. With a count of 0 they
 * stay unknown. */
static void multiply_resources(const ModelEntry *entry, double count, EstimateSum *sums)
{
    for (FigureKind kind = FIGURE_AREA; count > 0 && kind < FIGURE_KINDS; kind++)
        estimate_sum_add(&sums[kind], count, entry->figures[kind]);
}

static void add_estimate_row(Table *table, const Estimate *estimate, const EstimateRow *row)
{
    const Figure energy = row->unit->figures[FIGURE_ENERGY];
    const Figure cycles = row->unit->figures[FIGURE_CYCLES];
    const FigureBasis resources = entry_resource_basis(row->unit);
    EstimateSum sums[FIGURE_KINDS] = {0};
    multiply_resources(row->unit, row->group == ESTIMATE_MEMORY ? (double)row->capacity : 1, sums);
    const Cell unpriced = cell_text("not priced");
    TABLE_ADD(
        table, cell_text(model_name(estimate->model)), cell_text(row->op), cell_text(row->type),
        cell_text(table_keep(table, estimate_row_title(row))), cell_count(row->count),
        AMOUNT_CELLS(energy.basis, energy.value), cell_if(energy.basis, cell_real(row->energy_pj)),
        energy.basis ? cell_rounded(row->energy_pj) : unpriced,
        cell_fraction(energy.basis && estimate->energy_pj > 0,
                      row->energy_pj / estimate->energy_pj),
        AMOUNT_CELLS(cycles.basis, cycles.value), cell_if(cycles.basis, cell_real(row->cycles)),
        cycles.basis ? cell_rounded(row->cycles) : unpriced, RESOURCE_CELLS(sums),
        cell_text(model_basis_name(energy.basis)), cell_text(model_basis_name(cycles.basis)),
        cell_text(model_basis_name(resources)));
}

static FigureBasis row_basis(const EstimateRow *row, FigureKind kind)
{
    return kind == FIGURE_AREA ? entry_resource_basis(row->unit) : row->unit->figures[kind].basis;
}

/* Returns the basis that most rows have for a figure, or BASIS_NONE if no row has the figure. */
static FigureBasis usual_basis(const GArray *rows, FigureKind kind)
{
    uint32_t counts[BASIS_ASSUMED + 1] = {0};
    for (uint32_t i = 0; i < rows->len; i++)
        counts[row_basis(&g_array_index(rows, EstimateRow, i), kind)]++;
    counts[BASIS_NONE] = 0;
    FigureBasis usual = BASIS_NONE;
    for (FigureBasis basis = BASIS_PUBLISHED; basis <= BASIS_ASSUMED; basis++)
        if (counts[basis] > counts[usual])
            usual = basis;
    return usual;
}

/* Appends the rows whose figure has this basis, as in " assumed for d1, add i64;". */
static void append_rows_with_basis(GString *text, const GArray *rows, FigureKind kind,
                                   FigureBasis basis)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (uint32_t i = 0; i < rows->len; i++) {
        const EstimateRow *row = &g_array_index(rows, EstimateRow, i);
        if (row_basis(row, kind) != basis)
            continue;
        g_string_append_printf(names, ", %s", row->op);
        if (row->group == ESTIMATE_OPERATION)
            g_string_append_printf(names, " %s", row->type);
    }
    if (names->len)
        g_string_append_printf(text, " %s for%s;", model_basis_name(basis), names->str + 1);
}

/* Says which of the model's figures are published, derived or assumed. */
static void remark_on_basis(Table *table, const GArray *rows, FigureKind kind, const char *subject)
{
    const FigureBasis usual = usual_basis(rows, kind);
    if (usual == BASIS_NONE)
        return;
    g_autoptr(GString) exceptions = g_string_new(NULL);
    for (FigureBasis basis = BASIS_PUBLISHED; basis <= BASIS_ASSUMED; basis++)
        if (basis != usual)
            append_rows_with_basis(exceptions, rows, kind, basis);
    table_remark(table, "%s figures:%s %s %s.", subject, exceptions->str,
                 exceptions->len ? "the rest" : "all", model_basis_name(usual));
}

static void remark_on_omissions(Table *table, const Estimate *estimate)
{
    static const char *const reasons[][2] = {
        {"address", "as address arithmetic"},
        {"control", "as loop control and other control flow"},
        {"wiring", "as register moves, which are only wires in a circuit"},
        {"shared", "because they share a cycle with another operation"},
    };
    for (size_t role = 0; role < G_N_ELEMENTS(reasons); role++) {
        g_autoptr(GString) list = g_string_new(NULL);
        for (uint32_t i = 0; i < estimate->left_out->len; i++) {
            const EstimateOmission *row = &g_array_index(estimate->left_out, EstimateOmission, i);
            g_autofree char *name = g_strjoin(" ", row->op, row->type, NULL);
            g_autofree char *count = display_count(row->count);
            if (g_str_equal(row->role, reasons[role][0]))
                g_string_append_printf(list, ", %s (%s)", name, count);
        }
        if (list->len)
            table_remark(table, "Left out %s:%s.", reasons[role][1], list->str + 1);
    }
}

static void tables_estimate(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "model"},
        {.key = "op"},
        {.key = "type"},
        {.title = "Item"},
        {.key = "count", .title = "Count"},
        AMOUNT_COLUMNS("unit_energy_pj", "pJ each"),
        AMOUNT_COLUMNS("energy_pj", "Energy (pJ)"),
        {.key = "percent", .title = "Share", .optional = true},
        AMOUNT_COLUMNS("unit_cycles", "Cycles each"),
        AMOUNT_COLUMNS("cycles", "Cycles"),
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
              SUM_CELLS(sums[FIGURE_CYCLES]), RESOURCE_CELLS(sums), none, none, none)
        ->decoration = true;

    remark_on_basis(table, estimate->rows, FIGURE_ENERGY, "Energy");
    remark_on_basis(table, estimate->rows, FIGURE_CYCLES, "Cycle");
    remark_on_basis(table, estimate->rows, FIGURE_AREA, "Area");
    if (!model_is_cpu(estimate->model))
        table_remark(table, "Cycles are summed as if nothing ran in parallel, and area is for one "
                            "unit of each kind; --clock and --rate size a design.");
    remark_on_omissions(table, estimate);
    add_sentences(table->remarks, estimate->assumptions);
    table_warn(table, ESTIMATE_CAVEAT);
    add_sentences(table->warnings, estimate->warnings);
}

static void tables_models(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "model", .title = "Model", .elision = ELIDE_START},
        {.key = "energy_pj"},
        {.title = "Energy", .sorted_by = "energy_pj"},
        {.key = "relative", .title = "Energy ratio"},
        AMOUNT_COLUMNS("cycles", "Cycles"),
        {.key = "unpriced"},
        {.title = "Unpriced"},
        {.key = "power_mw"},
        {.title = "Power", .sorted_by = "power_mw"},
        {.key = "fits", .title = "Fits"},
        RESOURCE_COLUMNS,
    };
    static const Sizing unsized;
    const HardwareOptions *hardware = &labels->hardware;
    const double first = labels_estimate(labels)->energy_pj;
    TABLE_SET_COLUMNS(table, columns);
    table_warn(table, ESTIMATE_CAVEAT);
    for (uint32_t i = 0; i < labels->estimates->len; i++) {
        const Estimate *estimate = labels->estimates->pdata[i];
        g_autoptr(Sizing) sized = hardware->rate > 0 ? sizing_new(estimate, hardware, i) : NULL;
        const Sizing *sizing = sized ? sized : &unsized;
        const EstimateSum *resources = sized ? sized->resources : estimate->sums;
        const bool known = estimate->sums[FIGURE_ENERGY].is_known;
        TABLE_ADD(table, cell_text(model_name(estimate->model)),
                  cell_if(known, cell_real(estimate->energy_pj)),
                  cell_quantity(table, known, estimate->energy_pj / 1e12, "J"),
                  cell_if(known && first > 0, cell_real(estimate->energy_pj / first)),
                  SUM_CELLS(estimate->sums[FIGURE_CYCLES]), cell_count(estimate->unpriced),
                  cell_if(estimate->unpriced, cell_count(estimate->unpriced)),
                  cell_if(known && sized, cell_real(sizing->power_mw)),
                  cell_quantity(table, known && sized, sizing->power_mw / 1e3, "W"),
                  cell_verdict(sizing->verdict), RESOURCE_CELLS(resources));
        add_sentences(table->warnings, estimate->warnings);
        for (uint32_t k = 0; sized && k < sized->warnings->len; k++)
            table_warn(table, "%s: %s", model_name(estimate->model),
                       (const char *)sized->warnings->pdata[k]);
    }
    table_remark(table,
                 "The energy ratio is to the first model. Cycles are summed as if nothing ran in "
                 "parallel, and area is for %s.",
                 hardware->rate > 0 ? "the sized design" : "one unit of each kind");
    if (hardware->rate > 0)
        table_remark(table,
                     "A design fits if a call ends within its cycle budget. For an accelerator, "
                     "that is known only from a run with --dataflow.");
}

static Sizing *size_first(const Labels *labels)
{
    return sizing_new(labels_estimate(labels), &labels->hardware, 0);
}

static const char *describe_storage(Table *table, const Estimate *estimate)
{
    g_autofree char *bytes = display_quantity(estimate->storage_bytes, "byte");
    return estimate->storage_source ? table_printf(table, "%s", bytes) : NULL;
}

static void remark_on_storage(Table *table, const Estimate *estimate)
{
    const Profile *profile = estimate->profile;
    if (estimate->data_path) {
        table_remark(table, "The storage is the sum of the sizes in the table 'memories'.");
        return;
    }
    if (profile->has[PART_OBJECTS])
        table_remark(table, "The storage is the working set: all the bytes that any call touched.");
    else if (profile->has[PART_HEAP])
        table_remark(table,
                     "The storage is the full size of every heap block and global that was "
                     "accessed, %s. Record with --cache to count only the bytes touched.",
                     profile->has[PART_DATAFLOW]
                         ? "and the arrays on the stack"
                         : "but only --dataflow finds the arrays on the stack");
    else
        table_warn(table, "The storage is unknown; --cache records the working set.");
    if (profile->run.summed > 1 && (profile->has[PART_OBJECTS] || profile->has[PART_HEAP]))
        table_remark(table, "The storage is the mean over the merged processes.");
}

static void tables_sizing(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "model"},
        {.key = "clock_hz"},
        {.title = "Clock"},
        AMOUNT_COLUMNS("rate", "Calls per second"),
        AMOUNT_COLUMNS("budget_cycles", "Cycle budget per call"),
        AMOUNT_COLUMNS("call_cycles", "Cycles needed per call"),
        AMOUNT_COLUMNS("max_rate", "Highest possible call rate"),
        {.key = "fits"},
        {.key = "bytes_per_second"},
        {.title = "Memory bandwidth"},
        {.key = "storage_bytes"},
        {.key = "storage_source"},
        {.title = "On-chip storage"},
        RESOURCE_COLUMNS,
        {.key = "power_mw"},
        {.title = "Dynamic power"},
        {.key = "mean_call_instructions"},
        {.title = "Instructions, mean call"},
        {.key = "worst_call_instructions"},
        {.title = "Instructions, worst call"},
    };
    g_autoptr(Sizing) sizing = size_first(labels);
    const double mean = sizing->mean_instructions, worst = sizing->worst_instructions;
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
              cell_verdict(sizing->verdict), cell_real(sizing->bytes_per_second),
              cell_quantity(table, true, sizing->bytes_per_second, "B/s"),
              cell_if(estimate->storage_source, cell_count(estimate->storage_bytes)),
              cell_text(estimate->storage_source), cell_text(describe_storage(table, estimate)),
              RESOURCE_CELLS(sizing->resources), cell_if(has_power, cell_real(sizing->power_mw)),
              cell_quantity(table, has_power, sizing->power_mw / 1e3, "W"), cell_real(mean),
              cell_if(worst > mean, cell_rounded(mean)),
              cell_if(worst > 0, cell_count((uint64_t)worst)),
              cell_if(worst > mean, cell_count((uint64_t)worst)));
    g_ptr_array_add(table->findings, g_strdup(sizing->finding));
    table_warn(table, "A first-order estimate, to which the notes of the table 'estimate' apply.");
    remark_on_storage(table, estimate);
    add_sentences(table->warnings, sizing->warnings);
}

static const char *unit_name(Table *table, const SizedUnit *unit)
{
    static const char *const nouns[][2] = {
        {"add", "adder"}, {"mul", "multiplier"}, {"div", "divider"}, {"compare", "comparator"}};
    if (unit->is_port)
        return table_printf(table, "%s memory port", unit->op);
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
        AMOUNT_COLUMNS("per_call", "Work per call"),
        AMOUNT_COLUMNS("interval", "Cycles each"),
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
                  AMOUNT_CELLS(known, unit->interval), cell_if(known, cell_rounded(unit->needed)),
                  cell_fraction(known, unit->load / unit->needed), RESOURCE_CELLS(sums));
    }
    if (model_is_cpu(sizing->estimate->model))
        table_remark(table, "A CPU's units are not sized.");
    else if (table->rows->len)
        table_remark(table, "Work is in operations, or in bytes for a port. Each keeps a unit busy "
                            "for the cycles shown.");
    g_autofree char *options = sizing->design ? design_options(sizing->design) : NULL;
    if (options && *options)
        g_ptr_array_add(
            table->findings,
            g_strdup_printf("The smallest design %sthat %s within the budget has %s. The area in "
                            "'sizing' includes those ports; the row d1 only shows the bandwidth.",
                            accelerator_of(&labels->hardware, 0)->sized_is_least ? "" : "found ",
                            sizing->verdict == VERDICT_FITS ? "is" : "seems", options));
    else if (table->rows->len)
        table_remark(table, "These counts have not been scheduled. They only keep up with the "
                            "work, and so are a lower bound.");
}

static void tables_memories(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "name", .title = "Memory", .elision = ELIDE_NAME},
        {.key = "area", .title = "In", .optional = true},
        {.key = "size", .title = "Bytes"},
        {.key = "loads", .title = "Loads"},
        {.key = "stores", .title = "Stores"},
        {.key = "bytes_read"},
        {.key = "bytes_written"},
        AMOUNT_COLUMNS("unit_energy_pj", "pJ a byte"),
        AMOUNT_COLUMNS("energy_pj", "Energy (pJ)"),
        LINE_COLUMNS,
        {.title = "Line", .elision = ELIDE_START, .optional = true},
    };
    const GArray *memories = labels_estimate(labels)->memories;
    TABLE_SET_COLUMNS(table, columns);
    for (uint32_t i = 0; i < memories->len; i++) {
        const EstimateMemory *memory = &g_array_index(memories, EstimateMemory, i);
        const ProfileMemory *object = memory->object;
        const Traffic *traffic = &object->traffic;
        const ProfileFrame *frame = &object->frame;
        TABLE_ADD(table, cell_text(object->name), cell_text(object->area), cell_count(object->size),
                  cell_count(traffic->loads), cell_count(traffic->stores),
                  cell_count(traffic->bytes_read), cell_count(traffic->bytes_written),
                  AMOUNT_CELLS(memory->each.basis, memory->each.value),
                  AMOUNT_CELLS(memory->each.basis, memory->energy_pj), LINE_CELLS(labels, frame),
                  cell_text(table_keep(table, labels_line(labels, frame->file, frame->line))));
    }
    table_sort(table, "energy_pj");
    if (memories->len)
        table_remark(table, "Each load or store is of one element. --ports takes these names.");
}

static bool with_several_models(const Labels *labels)
{
    return labels->estimates->len > 1;
}

const TableKind hardware_tables[] = {
    {"estimate", "Estimate", tables_estimate, .on_screen = tables_always, .never_cut = true,
     .needs = NEEDS_MODEL, .chapter = "Hardware"},
    {"memories", "Memories", tables_memories, .on_screen = tables_always, .needs = NEEDS_MEMORIES},
    {"sizing", "Sizing", tables_sizing, .on_screen = tables_always, .never_cut = true,
     .needs = NEEDS_SIZING},
    {"units", "Units needed", tables_units, .on_screen = tables_always, .never_cut = true,
     .needs = NEEDS_SIZING},
    {"models", "Models side by side", tables_models, .on_screen = with_several_models,
     .never_cut = true, .needs = NEEDS_MODEL},
    {0},
};
