/* Shows the schedule of the data path on some units and ports, and the designs that a search
 * found. */
#include "reports/tables/schedule.h"

#include "reports/schedule/accelerator.h"
#include "reports/schedule/named_limits.h"
#include "reports/tables/hardware_cells.h"

#define FIND(table, ...) g_ptr_array_add((table)->findings, g_strdup_printf(__VA_ARGS__))

/* Returns NULL, with a warning, if the options or the graph were refused. */
static Accelerator *begin(Table *table, const Labels *labels)
{
    Accelerator *accelerator = accelerator_of(&labels->hardware, 0);
    table->title =
        table_printf(table, "%s for %s", table->title, model_name(labels_estimate(labels)->model));
    if (!accelerator)
        table_warn(table, "The data path could not be scheduled.");
    return accelerator;
}

static void add_notes(Table *table, const Accelerator *accelerator, const Labels *labels)
{
    g_autofree char *clock = quantity_format(accelerator->clock_hz, "Hz");
    table_remark(table, "The power is for calls that follow each other with no pause, at %s%s.",
                 clock, labels->hardware.clock_hz > 0 ? "" : "; --clock changes that");
    add_sentences(table->remarks, accelerator->space->assumptions);
    add_sentences(table->warnings, accelerator->warnings);
    add_sentences(table->warnings, accelerator->space->warnings);
    if (accelerator->space->estimate->sums[FIGURE_ENERGY].is_partial)
        table_warn(table, "The energy and the power are too low, as some work is not priced.");
}

static Cell cell_bottlenecks(Table *table, const Design *design, const uint32_t *limits)
{
    g_autoptr(GPtrArray) names = design_bottlenecks(design, limits);
    if (names->len == 0)
        return cell_text("dependences");
    g_ptr_array_add(names, NULL);
    return cell_text(table_keep(table, g_strjoinv(", ", (char **)names->pdata)));
}

static void find_verdict(Table *table, const Accelerator *accelerator, const Design *design)
{
    g_autofree char *reason = NULL;
    g_autofree char *budget = quantity_number(accelerator->budget);
    const Verdict verdict =
        design_space_judge(accelerator->space, design->schedule, accelerator->budget, &reason);
    if (verdict == VERDICT_UNKNOWN)
        FIND(table, "Whether it ends a call within the budget of %s cycles is unknown, as %s.",
             budget, reason);
    else
        FIND(table, "It %s the budget of %s cycles.",
             verdict == VERDICT_FITS ? "ends each call within" : "is too slow for", budget);
}

static void find_overlap(Table *table, const Accelerator *accelerator, const Design *design)
{
    const DesignSpace *space = accelerator->space;
    if (space->calls < 2) {
        table_remark(table, "How far calls could overlap is known only from two or more of them.");
        return;
    }
    g_autofree char *state = quantity_number(design_interval(design, space->unlimited));
    g_autofree char *listed = quantity_number(design_interval(design, design->counts));
    g_autofree char *name =
        space->state.memory == PROFILE_NONE
            ? g_strdup(space->state.recurrence > 0 ? "registers" : NULL)
            : display_clean(resource_at(space->resources, space->state.memory)->name);
    if (name)
        FIND(table,
             "If calls overlap, the state in '%s' allows an interval of %s, and all the counts "
             "in 'usage' one of %s.",
             name, state, listed);
    else
        FIND(table,
             "If calls overlap, no state holds them up, and the counts in 'usage' allow "
             "an interval of %s.",
             listed);
    table_remark(table, "An interval is the least cycles from the start of one call to the next. "
                        "State that the caller passes on through a pointer may not be seen.");
}

static void tables_schedule(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "model"},
        AMOUNT_COLUMNS("cycles", "Cycles per call"),
        {.key = "worst_cycles"},
        {.title = "Slowest call"},
        AMOUNT_COLUMNS("critical_path_cycles", "Critical path"),
        {.key = "limited_by", .title = "Limited by"},
        AMOUNT_COLUMNS("interval", "Overlap interval"),
        {.key = "fits"},
        {.key = "energy_pj"},
        {.title = "Energy per call"},
        {.key = "clock_hz"},
        {.key = "power_mw"},
        {.title = "Dynamic power"},
        RESOURCE_COLUMNS,
    };
    TABLE_SET_COLUMNS(table, columns);
    Accelerator *accelerator = begin(table, labels);
    if (!accelerator)
        return;
    const DesignSpace *space = accelerator->space;
    const Design *design = accelerator_schedule(accelerator);
    const bool has_energy = space->estimate->sums[FIGURE_ENERGY].is_known;
    const double power = design_power_mw(design, accelerator->clock_hz);
    table->layout = LAYOUT_RECORD;
    TABLE_ADD(table, cell_text(model_name(space->estimate->model)),
              AMOUNT_CELLS(true, design->cycles), cell_real(design->worst_cycles),
              cell_if(design->worst_cycles > design->cycles, cell_rounded(design->worst_cycles)),
              AMOUNT_CELLS(true, design_space_mean(space, space->fastest)),
              cell_bottlenecks(table, design, accelerator->limits),
              AMOUNT_CELLS(space->calls > 1, design_interval(design, accelerator->limits)),
              cell_verdict(accelerator_judge(accelerator, design)),
              cell_if(has_energy, cell_real(design_energy_pj(design))),
              cell_quantity(table, has_energy, design_energy_pj(design) / 1e12, "J"),
              cell_real(accelerator->clock_hz), cell_if(has_energy, cell_real(power)),
              cell_quantity(table, has_energy, power / 1e3, "W"),
              RESOURCE_CELLS(design->resources));
    if (!labels->hardware.limits)
        FIND(table, "With no --units or --ports, this is the fastest design.");
    if (accelerator->budget > 0)
        find_verdict(table, accelerator, design);
    find_overlap(table, accelerator, design);
    add_notes(table, accelerator, labels);
}

static void add_usage(Table *table, const Accelerator *accelerator, const Design *design,
                      uint32_t index)
{
    const Resource *resource = resource_at(accelerator->space->resources, index);
    EstimateSum sums[FIGURE_KINDS] = {0};
    design_add_resource(accelerator->space, index, design->counts[index], sums);
    TABLE_ADD(table, cell_text(resource->name), cell_text(resource->memory ? "ports" : "units"),
              cell_count(design->counts[index]),
              cell_text(accelerator->limits[index] == UNLIMITED ? "needed" : "named"),
              AMOUNT_CELLS(true, resource->per_call), cell_count(resource->interval),
              cell_fraction(true, design_busy(design, index)), RESOURCE_CELLS(sums));
}

static void tables_usage(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "name", .title = "Name", .elision = ELIDE_NAME},
        {.key = "kind", .title = "Kind"},
        {.key = "count", .title = "Count"},
        {.key = "source", .title = "As"},
        AMOUNT_COLUMNS("per_call", "Uses per call"),
        {.key = "interval", .title = "Cycles each", .optional = true},
        {.key = "busy_percent", .title = "Busy"},
        RESOURCE_COLUMNS,
    };
    TABLE_SET_COLUMNS(table, columns);
    Accelerator *accelerator = begin(table, labels);
    if (!accelerator)
        return;
    const DesignSpace *space = accelerator->space;
    for (uint32_t i = 0; i < space->resources->len; i++)
        add_usage(table, accelerator, accelerator_schedule(accelerator),
                  (space->estimate->memories->len + i) % space->resources->len);
    if (table->rows->len)
        table_remark(table, "What is not named is unlimited, and is counted as the fewest that do "
                            "not slow the schedule down. The area of ports includes their memory.");
}

static void add_design(Table *table, Accelerator *accelerator, const Design *design)
{
    const DesignSpace *space = design->space;
    const bool has_energy = space->estimate->sums[FIGURE_ENERGY].is_known;
    const bool is_chosen = design == accelerator_chosen(accelerator);
    const double power = design_power_mw(design, accelerator->clock_hz);
    TABLE_ADD(
        table, cell_if(is_chosen, cell_text("*")), AMOUNT_CELLS(true, design->cycles),
        cell_real(design->worst_cycles),
        cell_if(design->worst_cycles > design->cycles, cell_rounded(design->worst_cycles)),
        RESOURCE_CELLS(design->resources), cell_if(has_energy, cell_real(design_energy_pj(design))),
        cell_if(has_energy, cell_real(power)), cell_quantity(table, has_energy, power / 1e3, "W"),
        cell_verdict(accelerator_judge(accelerator, design)), cell_text(is_chosen ? "yes" : "no"),
        cell_bottlenecks(table, design, design->counts),
        cell_text(table_keep(table, named_limits_format(space->resources, design->counts, false))),
        cell_text(table_keep(table, named_limits_format(space->resources, design->counts, true))),
        cell_text(table_keep(table, design_summary(design))));
}

static void find_choice(Table *table, Accelerator *accelerator, const Labels *labels)
{
    const Design *chosen = accelerator_chosen(accelerator);
    const GPtrArray *designs = accelerator_designs(accelerator);
    const Design *fastest = designs->pdata[designs->len - 1];
    g_autofree char *options = chosen ? design_options(chosen) : NULL;
    g_autofree char *shown = chosen ? display_clean(options) : NULL;
    const char *verb = accelerator->space->doubt || accelerator->space->part ? "seems" : "is";
    if (chosen)
        FIND(table, "The smallest design %sthat %s fast enough (*) has %s.",
             accelerator->chosen_is_least ? "" : "found ", verb, *shown ? shown : "no units");
    else
        FIND(table, "No design%s %s fast enough for every call. The last is the fastest.",
             labels->hardware.limits ? " with the named units and ports" : "", verb);
    find_verdict(table, accelerator, chosen ? chosen : fastest);
}

static void tables_designs(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.title = ""},
        AMOUNT_COLUMNS("cycles", "Cycles"),
        {.key = "worst_cycles"},
        {.title = "Slowest", .optional = true},
        AMOUNT_COLUMNS("area_um2", "Area (um2)"),
        AMOUNT_COLUMNS("dsp", "DSP"),
        AMOUNT_COLUMNS("lut", "LUT"),
        AMOUNT_COLUMNS("ff", "FF"),
        {.key = "energy_pj"},
        {.key = "power_mw"},
        {.title = "Power", .sorted_by = "power_mw"},
        {.key = "fits", .title = "Fits"},
        {.key = "chosen"},
        {.key = "limited_by"},
        {.key = "units"},
        {.key = "ports"},
        {.title = "Units and ports", .elision = ELIDE_END},
    };
    TABLE_SET_COLUMNS(table, columns);
    Accelerator *accelerator = begin(table, labels);
    if (!accelerator)
        return;
    const GPtrArray *designs = accelerator_designs(accelerator);
    for (uint32_t i = 0; i < designs->len; i++)
        add_design(table, accelerator, designs->pdata[i]);
    if (accelerator->budget > 0)
        find_choice(table, accelerator, labels);
    table_remark(table, "Each design is the smallest found for its cycles per call, and has one of "
                        "each unit and port that is not listed. --format csv has all counts.");
    add_notes(table, accelerator, labels);
}

static bool with_limits(const Labels *labels)
{
    return labels->hardware.limits != NULL;
}

const TableKind schedule_tables[] = {
    {"schedule", "Schedule", tables_schedule, .on_screen = with_limits, .never_cut = true,
     .needs = NEEDS_SCHEDULE},
    {"usage", "Units and ports", tables_usage, .on_screen = with_limits, .never_cut = true,
     .needs = NEEDS_SCHEDULE},
    {"designs", "Pareto designs", tables_designs, .on_screen = tables_always, .never_cut = true,
     .needs = NEEDS_DESIGNS},
    {0},
};
