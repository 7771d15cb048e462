/* Draws estimated energy as bars in two parts: the energy of computing, and that of memory. */
#include "reports/charts/energy.h"

#include "reports/charts/chart.h"
#include "reports/charts/gnuplot_text.h"
#include "reports/models/quantity.h"

#include <math.h>

enum { MOST_BARS = 20, LONGEST_LABEL = 30, BAR_PITCH = 24, BOTTOM = 82, MARGIN = 24 };

typedef struct {
    double computing, memory; /* Both are in pJ. */
} Energy;

typedef struct {
    Chart *chart;
    uint32_t count, label_width, caption_width;
    double largest;
} Bars;

static void add_energy(Energy *sum, const EstimateRow *row)
{
    *(estimate_is_access(row) ? &sum->memory : &sum->computing) += row->energy_pj;
}

static void add_bar(Bars *bars, const char *name, Energy energy, const char *aside)
{
    GString *data = bars->chart->data;
    const double whole = energy.computing + energy.memory;
    g_autofree char *clean = charts_clean(name);
    g_autofree char *amount = quantity_format(whole / 1e12, "J");
    g_autofree char *caption = g_strdup_printf("%s (%s)", amount, aside);
    g_autofree char *computing = display_decimal(energy.computing, 4);
    g_autofree char *memory = display_decimal(energy.memory, 4);
    if (bars->count++ == 0)
        g_string_append(data, "# label\tcomputing_pj\tmemory_pj\tcaption\n");
    charts_append_name(data, name, LONGEST_LABEL, ELIDE_START);
    g_string_append_printf(data, "\t%s\t%s\t\"%s\"\n", computing, memory, caption);
    bars->label_width = MAX(bars->label_width, MIN(display_width(clean), LONGEST_LABEL));
    bars->caption_width = MAX(bars->caption_width, display_width(caption));
    bars->largest = MAX(bars->largest, whole);
}

static bool finish(const Bars *bars)
{
    static const char *const units[] = {"pJ", "nJ", "uJ", "mJ", "J"};
    if (bars->largest <= 0)
        return false;
    const double left = MARGIN + bars->label_width * CHART_CHARACTER_WIDTH;
    const double room = CHART_WIDTH - left - MARGIN;
    const double for_bars = MAX(room - (bars->caption_width + 2) * CHART_CHARACTER_WIDTH, room / 4);
    const uint32_t unit = MIN((uint32_t)log10(MAX(bars->largest, 1)) / 3, G_N_ELEMENTS(units) - 1);
    g_autofree char *end = display_decimal(bars->largest * room / for_bars, 2);
    bars->chart->height = bars->count * BAR_PITCH + BAR_PITCH / 2 + BOTTOM;
    g_string_append_printf(
        bars->chart->commands,
        "unit = 1e%u\n"
        "set lmargin at screen %.0f / width\n"
        "set rmargin at screen 1 - %d / width\n"
        "set bmargin at screen %d / height\n"
        "set xlabel \"Estimated energy (%s)\"\n"
        "set xrange [0 : %s / unit]\n"
        "set yrange [%u - 0.3 : -0.7]\n"
        "set ytics scale 0 font \"monospace,%d\"\n"
        "set style fill solid noborder\n"
        "plot \\\n"
        "    data using ($2 > 0 ? 0 : NaN):0:(0):($2 / unit):($0 - 0.35):($0 + 0.35) \\\n"
        "        with boxxyerror linecolor rgb " CHART_BLUE " title \"computing\", \\\n"
        "    data using ($3 > 0 ? 0 : NaN):0:($2 / unit):(($2 + $3) / unit):($0 - 0.35):"
        "($0 + 0.35) \\\n"
        "        with boxxyerror linecolor rgb " CHART_ORANGE " title \"memory\", \\\n"
        "    data using (($2 + $3) / unit):0:4:yticlabels(1) with labels left offset 0.6, 0 "
        "notitle\n",
        3 * unit, left, MARGIN, BOTTOM, units[unit], end, bars->count, CHART_FONT_SIZE);
    return true;
}

void charts_note_estimate(Chart *chart, const Estimate *estimate)
{
    for (uint32_t i = 0; i < estimate->warnings->len; i++)
        if (!g_ptr_array_find_with_equal_func(chart->warnings, estimate->warnings->pdata[i],
                                              g_str_equal, NULL))
            g_ptr_array_add(chart->warnings, g_strdup(estimate->warnings->pdata[i]));
}

static void add_share(Bars *bars, const char *name, Energy energy, const Estimate *estimate)
{
    g_autofree char *share =
        display_share((energy.computing + energy.memory) / estimate->energy_pj);
    add_bar(bars, name, energy, share);
}

bool charts_energy(Chart *chart, const Labels *labels)
{
    const Estimate *estimate = labels_estimate(labels);
    if (!estimate || estimate->energy_pj <= 0)
        return false;
    Bars bars = {chart};
    Energy rest = {0};
    uint32_t rest_rows = 0;
    for (uint32_t i = 0; i < estimate->rows->len; i++) {
        const EstimateRow *row = &g_array_index(estimate->rows, EstimateRow, i);
        if (!estimate_has(row, FIGURE_ENERGY))
            continue;
        if (bars.count == MOST_BARS) {
            add_energy(&rest, row);
            rest_rows++;
            continue;
        }
        Energy energy = {0};
        add_energy(&energy, row);
        g_autofree char *name = estimate_row_title(row);
        add_share(&bars, name, energy, estimate);
    }
    g_autofree char *others = display_quantity(rest_rows, "other");
    if (rest_rows)
        add_share(&bars, others, rest, estimate);

    g_autofree char *total = quantity_format(estimate->energy_pj / 1e12, "J");
    chart->title = "Energy by operation and memory level";
    g_ptr_array_add(chart->notes, g_strdup_printf("A first-order estimate for %s: %s in total",
                                                  model_name(estimate->model), total));
    charts_note_estimate(chart, estimate);
    return finish(&bars);
}

bool charts_models(Chart *chart, const Labels *labels)
{
    if (labels->estimates->len < 2)
        return false;
    Bars bars = {chart};
    chart->title = "Energy by model";
    g_ptr_array_add(
        chart->notes,
        g_strdup("First-order estimates; cycles are summed as if nothing ran in parallel"));
    for (uint32_t i = 0; i < labels->estimates->len; i++) {
        const Estimate *estimate = labels->estimates->pdata[i];
        charts_note_estimate(chart, estimate);
        if (!estimate->sums[FIGURE_ENERGY].is_known)
            continue;
        Energy energy = {0};
        for (uint32_t k = 0; k < estimate->rows->len; k++)
            add_energy(&energy, &g_array_index(estimate->rows, EstimateRow, k));
        g_autofree char *cycles = quantity_number(estimate->cycles);
        g_autofree char *aside = g_strconcat(
            estimate->sums[FIGURE_CYCLES].is_known ? cycles : "unknown", " cycles", NULL);
        add_bar(&bars, model_name(estimate->model), energy, aside);
    }
    return finish(&bars);
}
