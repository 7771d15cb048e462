/* Draws each design's size and power against its cycles, on logarithmic axes. */
#include "reports/charts/designs.h"

#include "reports/charts/log_ticks.h"
#include "reports/models/quantity.h"
#include "reports/schedule/accelerator.h"

#include <math.h>
#include <string.h>

enum { HEIGHT = 440, SIDE = 104, BOTTOM = 104 };
/* Longer options do not fit on a line above the chart. */
enum { LONGEST_OPTIONS = 80 };
/* An axis that reaches this value has labels such as 20k and 5M, which are too short to collide. */
enum { LARGE_TICK = 10000 };

typedef struct {
    double low, high;
} Range;

static void widen(Range *range, double value)
{
    if (value > 0)
        *range = (Range){MIN(range->low, value), MAX(range->high, value)};
}

/* The margins are ratios. Unequal ones for the two vertical axes keep their curves apart. */
static void append_axis(GString *out, const char *axis, Range range, double below, double above)
{
    if (range.high == 0)
        range = (Range){1, 1};
    g_autofree char *low = display_decimal(range.low / below, 3);
    g_autofree char *high = display_decimal(range.high * above, 3);
    g_string_append_printf(out, "set logscale %s\nset %srange [%s : %s]\n", axis, axis, low, high);
    charts_append_round_log_ticks(out, axis, range.low / below, range.high * above);
    if (range.low >= 1 && range.high >= LARGE_TICK)
        g_string_append_printf(out, "set format %s \"%%.0s%%c\"\n", axis);
}

static void append_plot(GString *out, const Accelerator *accelerator, bool has_power,
                        bool has_choice)
{
    static const char *const sizes[][2] = {
        [SIZE_AREA] = {"Area (um2)", "area"},
        [SIZE_LUTS] = {"Size (LUTs, with DSP slices and flip-flops converted)", "size"},
        [SIZE_COUNT] = {"Units and further ports", "size"},
    };
    const char *const *size = sizes[size_measure(accelerator->space->estimate->model)];
    g_string_append_printf(out,
                           "set lmargin at screen %d / width\n"
                           "set rmargin at screen 1 - %d / width\n"
                           "set bmargin at screen %d / height\n"
                           "set xlabel \"Cycles per call\"\n"
                           "set ylabel \"%s\" textcolor rgb " CHART_BLUE "\n"
                           "set grid xtics ytics linetype 1 linecolor rgb 0xe4e4e4\n",
                           SIDE, SIDE, BOTTOM, size[0]);
    if (has_power)
        g_string_append(out,
                        "set border 11\nset y2tics out nomirror scale 0.6\n"
                        "set y2label \"Dynamic power (mW)\" textcolor rgb " CHART_VERMILION "\n");
    g_autofree char *budget = display_decimal(accelerator->budget, 3);
    if (accelerator->budget > 0)
        g_string_append_printf(out,
                               "set arrow from first %s, graph 0 to first %s, graph 1 nohead "
                               "dashtype 2 linecolor rgb 0x444444\n",
                               budget, budget);
    g_string_append_printf(out,
                           "plot \\\n    data using 1:2 with linespoints pointtype 7 linewidth 2 "
                           "linecolor rgb " CHART_BLUE " title \"%s\"",
                           size[1]);
    if (has_power)
        g_string_append(out, ", \\\n    data using 1:3 axes x1y2 with linespoints pointtype 4 "
                             "linecolor rgb " CHART_VERMILION " title \"power\"");
    if (accelerator->budget > 0)
        g_string_append(out, ", \\\n    NaN dashtype 2 linecolor rgb 0x444444 title \"budget\"");
    if (has_choice)
        g_string_append(out,
                        ", \\\n    data using 1:($4 > 0 ? $2 : NaN):(2.4) with points pointtype 6 "
                        "pointsize variable linewidth 2 linecolor rgb 0x000000 title \"chosen\"");
    g_string_append_c(out, '\n');
}

static char *describe_choice(const Design *chosen)
{
    g_autofree char *options = design_options(chosen), *summary = design_summary(chosen);
    if (strlen(options) <= LONGEST_OPTIONS)
        return g_strconcat("Chosen: ", options, NULL);
    return g_strconcat("Chosen: ", summary, " (counts of 1 are not listed)", NULL);
}

static void add_notes(Chart *chart, Accelerator *accelerator)
{
    const DesignSpace *space = accelerator->space;
    const Design *chosen = accelerator_chosen(accelerator);
    g_autofree char *clock = quantity_format(accelerator->clock_hz, "Hz");
    g_ptr_array_add(chart->notes,
                    g_strdup_printf("A first-order estimate for %s; power is for calls with no "
                                    "pause between them, at %s",
                                    model_name(space->estimate->model), clock));
    if (chosen)
        g_ptr_array_add(chart->notes, describe_choice(chosen));
    for (uint32_t i = 0; i < space->warnings->len; i++)
        g_ptr_array_add(chart->notes, g_strdup(space->warnings->pdata[i]));
}

bool charts_designs(Chart *chart, const Labels *labels)
{
    Accelerator *accelerator = accelerator_of(&labels->hardware, 0);
    if (!accelerator || !labels->hardware.explore)
        return false;
    const GPtrArray *designs = accelerator_designs(accelerator);
    const Design *chosen = accelerator_chosen(accelerator);
    Range cycles = {INFINITY}, sizes = {INFINITY}, powers = {INFINITY};
    g_string_append(chart->data, "# cycles\tsize\tpower_mw\tchosen\n");
    for (uint32_t i = 0; i < designs->len; i++) {
        const Design *design = designs->pdata[i];
        const double power = design_power_mw(design, accelerator->clock_hz);
        g_autofree char *x = display_decimal(design->cycles, 2);
        g_autofree char *size = display_decimal(design->size, 2);
        g_autofree char *milliwatts = display_decimal(power, 4);
        g_string_append_printf(chart->data, "%s\t%s\t%s\t%d\n", x, size, milliwatts,
                               design == chosen);
        widen(&cycles, design->cycles);
        widen(&sizes, design->size);
        widen(&powers, power);
    }
    if (cycles.high == 0 || sizes.high == 0)
        return false;
    widen(&cycles, accelerator->budget);
    chart->title = "Pareto designs";
    chart->height = HEIGHT;
    add_notes(chart, accelerator);
    append_axis(chart->commands, "x", cycles, 1.5, 1.5);
    append_axis(chart->commands, "y", sizes, 2.5, 1.5);
    if (powers.high > 0)
        append_axis(chart->commands, "y2", powers, 1.25, 8);
    append_plot(chart->commands, accelerator, powers.high > 0, chosen != NULL);
    return true;
}
