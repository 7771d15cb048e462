/* Draws the biggest changes as bars on either side of zero, with their exact counts in a column. */
#include "reports/diff/chart.h"

#include "reports/charts/gnuplot_text.h"
#include "reports/diff/diff.h"

#include <math.h>

enum {
    GROUP_BARS = 5,
    LONGEST_LABEL = 40,
    LONGEST_DETAIL = 24,
    BAR_PITCH = 22,
    AXIS_HEIGHT = 82,
    MARGIN = 24,
};

typedef enum { BAR_MORE, BAR_FEWER, BAR_HEADING } BarKind;

/* A label gets its detail at least where two labels would be equal, as for a line that was inlined
 * into several functions. */
typedef enum { DETAIL_IF_ALIKE, DETAIL_ALWAYS } Detail;

static const struct {
    DiffSectionId section;
    const char *heading;
    Detail detail;
} groups[] = {
    {DIFF_OPERATIONS, "Operations", DETAIL_ALWAYS},
    {DIFF_OPCODES, "Opcodes"},
    {DIFF_FUNCTIONS, "Instructions by function"},
    {DIFF_PATH, "On the critical path"},
    {DIFF_MISSES, "Cache misses by function", DETAIL_ALWAYS},
    {DIFF_BRANCHES, "Taken branches by line"},
    {DIFF_MISPREDICTS, "Mispredictions by line"},
};

typedef struct {
    GString *data;
    uint32_t count, label_width, caption_width;
    double reach;
} Bars;

static char *shorten(const char *name, uint32_t width)
{
    g_autofree char *clean = charts_clean(name);
    return display_elide(clean, width, ELIDE_NAME);
}

/* The name and the detail are shortened separately, or eliding a long name's parameters would
 * remove the detail too. */
static char *make_label(const char *name, const char *detail)
{
    g_autofree char *last = detail ? shorten(detail, LONGEST_DETAIL) : NULL;
    g_autofree char *first = shorten(name, LONGEST_LABEL - (last ? display_width(last) + 1 : 0));
    return g_strjoin(" ", first, last, NULL);
}

static bool has_namesake(const DiffSection *section, const DiffRow *row)
{
    for (uint32_t i = 0; i < MIN(section->rows->len, GROUP_BARS); i++)
        if (diff_row(section, i) != row && g_str_equal(diff_row(section, i)->name, row->name))
            return true;
    return false;
}

static void add_bar(Bars *bars, const char *label, double change, const char *caption, BarKind kind)
{
    charts_append_string(bars->data, label);
    g_string_append_printf(bars->data, "\t%.0f\t\"%s\"\t%d\n", change, caption, kind);
    bars->count++;
    bars->reach = MAX(bars->reach, fabs(change));
    bars->label_width = MAX(bars->label_width, display_width(label));
    bars->caption_width = MAX(bars->caption_width, display_width(caption));
}

static void add_group(Bars *bars, const Diff *diff, DiffSectionId id, const char *heading,
                      Detail detail)
{
    const DiffSection *section = &diff->sections[id];
    if (section->rows->len)
        add_bar(bars, heading, 0, "", BAR_HEADING);
    for (uint32_t i = 0; i < MIN(section->rows->len, GROUP_BARS); i++) {
        const DiffRow *row = diff_row(section, i);
        const bool has_detail = detail == DETAIL_ALWAYS || has_namesake(section, row);
        g_autofree char *name =
            make_label(row->name, has_detail ? diff_detail_title(id, row) : NULL);
        g_autofree char *caption = diff_describe(row, "");
        add_bar(bars, name, (double)diff_change(row), caption,
                diff_change(row) > 0 ? BAR_MORE : BAR_FEWER);
    }
}

static void append_axes(Chart *chart, const Bars *bars)
{
    static const char *const units[] = {"", " (thousands)", " (millions)", " (billions)",
                                        " (trillions)"};
    /* Each side of zero has one tick, at 1, 2 or 5 times a power of ten, since the labels leave
     * little room. */
    const double decade = pow(10, floor(log10(bars->reach))), multiple = bars->reach / decade;
    const double step = decade * (multiple >= 5 ? 5 : multiple >= 2 ? 2 : 1);
    const uint32_t unit = MIN((uint32_t)log10(step) / 3, G_N_ELEMENTS(units) - 1);
    g_string_append_printf(chart->commands,
                           "unit = 1e%u\n"
                           "reach = 1.05 * %.0f.0 / unit\n"
                           "set lmargin at screen %.0f / width\n"
                           "set rmargin at screen 1 - %.0f / width\n"
                           "set bmargin at screen %d / height\n"
                           "set xlabel \"Change in count%s\"\n"
                           "set xrange [-reach : reach]\n"
                           "set xtics %.0f.0 / unit format \"%%.0f\"\n"
                           "set yrange [%u - 0.3 : -0.7]\n"
                           "unset ytics\n"
                           "set border 1\n"
                           "set yzeroaxis linetype 1 linecolor rgb " CHART_GREY "\n",
                           3 * unit, bars->reach,
                           MARGIN + (bars->label_width + 2) * CHART_CHARACTER_WIDTH,
                           MARGIN + bars->caption_width * CHART_CHARACTER_WIDTH, AXIS_HEIGHT,
                           units[unit], step, bars->count);
}

static void append_plot(Chart *chart)
{
    static const char *const series[][2] = {
        [BAR_MORE] = {CHART_ORANGE, "more"}, [BAR_FEWER] = {CHART_BLUE, "fewer"}};
    g_string_append(chart->commands, "set style fill solid noborder\nplot \\\n");
    for (size_t i = 0; i < G_N_ELEMENTS(series); i++)
        g_string_append_printf(chart->commands,
                               "    data using (0):0:(0):($4 == %zu ? $2 / unit : 0):"
                               "($0 - 0.35):($0 + 0.35) \\\n"
                               "        with boxxyerror linecolor rgb %s title \"%s\", \\\n",
                               i, series[i][0], series[i][1]);
    g_string_append_printf(
        chart->commands,
        "    data using (-reach):0:($4 == %d ? strcol(1) : \"\") with labels right \\\n"
        "        font \"sans-serif Bold,%d\" offset -1, 0 notitle, \\\n"
        "    data using (-reach):0:($4 == %d ? \"\" : strcol(1)) with labels right \\\n"
        "        font \"monospace,%d\" offset -1, 0 notitle, \\\n"
        "    data using (reach):0:3 with labels left offset 1, 0 notitle\n",
        BAR_HEADING, CHART_FONT_SIZE, BAR_HEADING, CHART_FONT_SIZE);
}

bool diff_chart(Chart *chart, const void *subject)
{
    const Diff *diff = subject;
    Bars bars = {chart->data};
    g_string_append(chart->data, "# label\tchange\tcaption\tseries\n");
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        add_group(&bars, diff, groups[i].section, groups[i].heading, groups[i].detail);
    if (bars.count == 0)
        return false;
    chart->title = "The biggest changes";
    g_ptr_array_add(chart->notes,
                    g_strdup_printf("From %s to %s%s", diff->sides[OLD].label,
                                    diff->sides[NEW].label, diff_scope_phrase(diff->scope)));
    if (diff->incomplete)
        g_ptr_array_add(chart->notes, g_strconcat("INCOMPLETE RUN: ", diff->incomplete, NULL));
    for (uint32_t i = 0; i < diff->count_warnings; i++)
        g_ptr_array_add(chart->warnings, g_strdup(diff->warnings->pdata[i]));
    chart->height = bars.count * BAR_PITCH + BAR_PITCH / 2 + AXIS_HEIGHT;
    append_axes(chart, &bars);
    append_plot(chart);
    return true;
}
