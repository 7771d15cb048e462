/* Draws the points as dots, each law as a line that is dashed beyond them, and the predictions as
 * rings. On logarithmic axes a power is a straight line, and its slope is the exponent. */
#include "reports/sweep/chart.h"

#include <math.h>

#include "reports/charts/gnuplot_text.h"
#include "reports/charts/log_ticks.h"
#include "reports/charts/plot.h"
#include "reports/profile/schema/order.h"

enum { PLOT_HEIGHT = 380, LEFT = 90, RIGHT = 40, AXIS_HEIGHT = 60, KEY_LINE = 19 };
enum { CURVE_STEPS = 64, TITLE_LENGTH = 84, LOGARITHMIC_RATIO = 4, MAX_TICKS = 9 };
/* Lines that are never this many pixels apart cannot be told from each other. */
enum { LEAST_GAP = 4 };

/* The colours are from the Okabe-Ito palette. The markers differ too, for a chart that is printed
 * in grey. */
static const struct {
    const char *colour;
    int marker; /* This is gnuplot's filled point type; marker - 1 is its outline. */
} styles[] = {{CHART_BLUE, 7},       {CHART_ORANGE, 5}, {"0x009e73", 9},
              {CHART_VERMILION, 11}, {"0xcc79a7", 13},  {"0x56b4e9", 15}};

typedef struct {
    const char *name, *title, *unit;
    MeasureGroup group;
} Kind;

static const Kind kinds[] = {
    {"growth", "Growth", "Count", GROUP_TOTALS},
    {"growth_operations", "Growth of the operations", "Operations", GROUP_OPERATIONS},
    {"growth_misses", "Growth of the simulated misses", "Misses", GROUP_SIMULATED},
    {"growth_estimate", "Growth of the first-order estimate", "Estimate", GROUP_ESTIMATE},
};

typedef struct {
    const Sweep *sweep;
    const Kind *kind;
} Subject;

typedef struct {
    double least, most;
} AxisRange;

typedef struct {
    const Sweep *sweep;
    Chart *chart;
    AxisRange measured, x, y; /* The ranges `x` and `y` cover all the markers. */
    bool logarithmic;
    uint32_t blocks; /* The data file has this many blocks so far. */
    GString *series;
} Drawing;

static void widen(AxisRange *span, double value)
{
    *span = (AxisRange){MIN(span->least, value), MAX(span->most, value)};
}

static uint64_t peak(const Sweep *sweep, const Measure *measure)
{
    uint64_t most = 0;
    for (uint32_t i = 0; i < sweep->points->len; i++)
        most = MAX(most, measure->counts[i]);
    return most;
}

static int compare_peaks(gconstpointer left, gconstpointer right, gpointer sweep)
{
    const uint64_t a = peak(sweep, *(Measure *const *)left),
                   b = peak(sweep, *(Measure *const *)right);
    return ORDER(b, a);
}

/* A logarithmic axis cannot show 0, so such a row is dropped. printf is safe for the numbers,
 * because they are always in the C locale. */
static void add_row(Drawing *drawing, GString *rows, double x, double y)
{
    if (!isfinite(y) || y < 0 || (drawing->logarithmic && y == 0))
        return;
    g_string_append_printf(rows, "%.15g\t%.15g\n", x, y);
}

/* Moves the rows, if there are any, into a block of the data, and plots it. */
static void add_block(Drawing *drawing, const Measure *measure, const char *what, GString *rows,
                      const char *style, const char *colour, const char *title)
{
    if (rows->len == 0)
        return;
    g_string_append_printf(drawing->chart->data, "# %s: %s\n%s\n\n", measure->key, what, rows->str);
    g_string_truncate(rows, 0);
    g_string_append_printf(drawing->series, "%s    data index %u with %s linecolor rgb %s title ",
                           drawing->blocks ? ", \\\n" : "", drawing->blocks, style, colour);
    charts_append_name(drawing->series, title, TITLE_LENGTH, ELIDE_END);
    drawing->blocks++;
}

static void add_curve(Drawing *drawing, const Measure *measure, AxisRange span, const char *style,
                      const char *colour)
{
    if (measure->law.kind == LAW_NONE || span.least >= span.most)
        return;
    g_autoptr(GString) rows = g_string_new(NULL);
    for (int i = 0; i <= CURVE_STEPS; i++) {
        const double part = (double)i / CURVE_STEPS;
        const double x = drawing->logarithmic ? span.least * pow(span.most / span.least, part)
                                              : span.least + (span.most - span.least) * part;
        add_row(drawing, rows, x, law_real(&measure->law, x) / measure->scale);
    }
    add_block(drawing, measure, "law", rows, style, colour, "");
}

static void add_measure(Drawing *drawing, const Measure *measure, uint32_t index)
{
    const Sweep *sweep = drawing->sweep;
    const char *colour = styles[index].colour, *dashed = "lines linewidth 1.5 dashtype 2";
    add_curve(drawing, measure, drawing->measured, "lines linewidth 1.5", colour);
    add_curve(drawing, measure, (AxisRange){drawing->x.least, drawing->measured.least}, dashed,
              colour);
    add_curve(drawing, measure, (AxisRange){drawing->measured.most, drawing->x.most}, dashed,
              colour);

    g_autoptr(GString) rows = g_string_new(NULL);
    for (uint32_t i = 0; i < sweep->points->len; i++)
        if (!sweep_point(sweep, i)->failure)
            add_row(drawing, rows, (double)sweep_point(sweep, i)->n, measure_real(measure, i));
    g_autofree char *law = law_text(&measure->law, sweep->parameter, measure->scale);
    g_autofree char *title = g_strconcat(measure->title,
                                         !law                             ? ""
                                         : measure->law.kind == LAW_EXACT ? " = "
                                                                          : ": about ",
                                         law, sweep_is_poor(measure) ? " (a poor fit)" : "", NULL);
    g_autofree char *filled = g_strdup_printf("points pointtype %d", styles[index].marker);
    add_block(drawing, measure, "points", rows, filled, colour, title);

    for (uint32_t i = 0; i < sweep->targets->len; i++) {
        const uint64_t n = g_array_index(sweep->targets, uint64_t, i);
        const Prediction prediction = sweep_predict(measure, n);
        if (prediction.kind != LAW_NONE)
            add_row(drawing, rows, (double)n, prediction.value);
    }
    g_autofree char *hollow = g_strdup_printf("points pointtype %d", styles[index].marker - 1);
    add_block(drawing, measure, "predictions", rows, hollow, colour, "");
}

/* Returns the value of a measure's marker, or NAN if there is none. The markers of the points come
 * first, and then those of the predictions. */
static double marker_value(const Sweep *sweep, const Measure *measure, uint32_t index)
{
    if (index < sweep->points->len)
        return sweep_point(sweep, index)->failure ? NAN : measure_real(measure, index);
    const Prediction prediction =
        sweep_predict(measure, g_array_index(sweep->targets, uint64_t, index - sweep->points->len));
    return prediction.kind == LAW_NONE ? NAN : prediction.value;
}

static void set_y_range(Drawing *drawing, Measure *const *measures, uint32_t count)
{
    const Sweep *sweep = drawing->sweep;
    AxisRange y = {INFINITY, 0};
    for (uint32_t m = 0; m < count; m++)
        for (uint32_t i = 0; i < sweep->points->len + sweep->targets->len; i++)
            if (marker_value(sweep, measures[m], i) > 0)
                widen(&y, marker_value(sweep, measures[m], i));
    drawing->y = drawing->logarithmic ? (AxisRange){pow(10, floor(log10(y.least / 1.2))),
                                                    pow(10, ceil(log10(y.most * 1.2)))}
                                      : (AxisRange){0, y.most * 1.08};
}

static bool lines_coincide(const Drawing *drawing, const Measure *first, const Measure *second)
{
    const Sweep *sweep = drawing->sweep;
    const AxisRange y = drawing->y;
    for (uint32_t i = 0; i < sweep->points->len + sweep->targets->len; i++) {
        const double a = marker_value(sweep, first, i), b = marker_value(sweep, second, i);
        const double gap =
            drawing->logarithmic ? log(a / b) / log(y.most / y.least) : (a - b) / y.most;
        /* The gap is NAN if a marker is missing, and then hides nothing. */
        if (fabs(gap) * PLOT_HEIGHT >= LEAST_GAP)
            return false;
    }
    return true;
}

/* A line that another covers would seem to be missing, so the two get the same colour and marker.
 * Returns true if that happened. */
static bool add_measures(Drawing *drawing, Measure *const *measures, uint32_t count)
{
    const Measure *owners[G_N_ELEMENTS(styles)];
    uint32_t used = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t style = 0;
        while (style < used && !lines_coincide(drawing, owners[style], measures[i]))
            style++;
        if (style == used)
            owners[used++] = measures[i];
        add_measure(drawing, measures[i], style);
    }
    return used < count;
}

static void append_tick(GString *out, double value, bool first)
{
    g_string_append_printf(out, "%s\"%.*g\" %.15g", first ? "" : ", ", value < 1e7 ? 7 : 3, value,
                           value);
}

/* Puts ticks at the swept and predicted values, as far as their labels have room. */
static void append_x_ticks(GString *out, const Drawing *drawing)
{
    const Sweep *sweep = drawing->sweep;
    const double gap = log(drawing->x.most / drawing->x.least) / MAX_TICKS;
    g_autoptr(GArray) placed = g_array_new(false, false, sizeof(double));
    g_string_append(out, "set xtics (");
    for (uint32_t i = 0; i < sweep->targets->len + sweep->points->len; i++) {
        const double n =
            (double)(i < sweep->targets->len ? g_array_index(sweep->targets, uint64_t, i)
                                             : sweep_point(sweep, i - sweep->targets->len)->n);
        bool has_room = n > 0;
        for (uint32_t k = 0; k < placed->len; k++)
            has_room &= fabs(log(n / g_array_index(placed, double, k))) >= gap * 0.7;
        if (has_room) {
            append_tick(out, n, placed->len == 0);
            g_array_append_val(placed, n);
        }
    }
    g_string_append(out, ")\n");
}

static void append_commands(const Drawing *drawing, const char *unit, uint32_t series)
{
    GString *out = drawing->chart->commands;
    const AxisRange x = drawing->x, y = drawing->y;
    g_string_append_printf(out,
                           "set lmargin at screen %d / width\n"
                           "set rmargin at screen 1 - %d / width\n"
                           "set bmargin at screen %u / height\n"
                           "set key at screen 0.5, 6 / height center bottom vertical maxcols 1\n"
                           "set grid xtics ytics linetype 1 linecolor rgb 0xe4e4e4\n"
                           "set ylabel \"%s\"\n"
                           "set xlabel ",
                           LEFT, RIGHT, AXIS_HEIGHT + KEY_LINE * series, unit);
    charts_append_name(out, drawing->sweep->parameter, TITLE_LENGTH, ELIDE_END);
    if (drawing->logarithmic) {
        g_string_append_printf(out,
                               "\nset logscale xy\nset format y \"%%.0e\"\n"
                               "set xrange [%.15g:%.15g]\nset yrange [%.15g:%.15g]\n",
                               x.least / 1.15, x.most * 1.15, y.least, y.most);
        charts_append_log_ticks(out, 'y', y.least, y.most);
        append_x_ticks(out, drawing);
    } else {
        const double margin = MAX(x.most - x.least, 1) / 25;
        g_string_append_printf(out, "\nset xrange [%.15g:%.15g]\nset yrange [0:%.15g]\n",
                               x.least - margin, x.most + margin, y.most);
    }
    g_string_append_printf(out, "plot \\\n%s\n", drawing->series->str);
}

static void add_notes(Chart *chart, const Sweep *sweep, uint32_t shown, uint32_t all)
{
    if (sweep->subject)
        g_ptr_array_add(chart->notes, g_strdup(sweep->subject));
    if (sweep->targets->len)
        g_ptr_array_add(chart->notes,
                        g_strdup("Filled markers are measured; hollow ones are predicted"));
    if (shown < all)
        g_ptr_array_add(chart->notes, g_strdup_printf("The %u largest of %u", shown, all));
    if (sweep_failures(sweep))
        g_ptr_array_add(chart->notes, g_strdup_printf("INCOMPLETE: no counts for %u of %u points",
                                                      sweep_failures(sweep), sweep->points->len));
}

static bool build(Chart *chart, const void *data)
{
    const Subject *subject = data;
    const Sweep *sweep = subject->sweep;
    g_autoptr(GPtrArray) measures = g_ptr_array_new();
    for (uint32_t m = 0; m < sweep->measures->len; m++) {
        Measure *measure = sweep->measures->pdata[m];
        if (measure->group == subject->kind->group && peak(sweep, measure) > 0)
            g_ptr_array_add(measures, measure);
    }
    if (measures->len == 0)
        return false;
    g_ptr_array_sort_with_data(measures, compare_peaks, (gpointer)sweep);

    g_autoptr(GString) series = g_string_new(NULL);
    Drawing drawing = {sweep, chart, {INFINITY, 0}, .series = series};
    for (uint32_t i = 0; i < sweep->points->len; i++)
        if (!sweep_point(sweep, i)->failure)
            widen(&drawing.measured, (double)sweep_point(sweep, i)->n);
    drawing.x = drawing.measured;
    for (uint32_t i = 0; i < sweep->targets->len; i++)
        widen(&drawing.x, (double)g_array_index(sweep->targets, uint64_t, i));
    drawing.logarithmic =
        drawing.x.least > 0 && drawing.x.most >= LOGARITHMIC_RATIO * drawing.x.least;

    const uint32_t shown = MIN(measures->len, G_N_ELEMENTS(styles));
    Measure *const *all = (Measure *const *)measures->pdata;
    set_y_range(&drawing, all, shown);
    const bool shares_styles = add_measures(&drawing, all, shown);
    append_commands(&drawing, subject->kind->unit, shown);
    add_notes(chart, sweep, shown, measures->len);
    if (shares_styles)
        g_ptr_array_add(chart->notes, g_strdup("Counts whose lines coincide have the same marker"));
    if (sweep->targets->len && all[0]->is_discontinuous)
        g_ptr_array_add(
            chart->notes,
            g_strdup("No law holds past the size at which a cache or predictor is outgrown"));
    chart->title = subject->kind->title;
    chart->height = PLOT_HEIGHT + AXIS_HEIGHT + KEY_LINE * shown;
    return true;
}

/* A failure does not end the loop, so that every script is written even without gnuplot. */
bool sweep_plot(const Sweep *sweep, const char *directory, GError **error)
{
    GError *worst = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autoptr(GError) failure = NULL;
        if (!plot_chart(kinds[i].name, build, &(Subject){sweep, &kinds[i]}, directory, &failure) &&
            (!worst || g_error_matches(worst, PLOT_ERROR, PLOT_ERROR_NO_TERMINAL))) {
            g_clear_error(&worst);
            worst = g_steal_pointer(&failure);
        }
    }
    if (worst)
        g_propagate_error(error, worst);
    return !worst;
}

void sweep_add_pictures(GPtrArray *pictures, const Sweep *sweep)
{
    for (size_t i = 0; sweep->numeric && i < G_N_ELEMENTS(kinds); i++)
        plot_add_picture(pictures, build, &(Subject){sweep, &kinds[i]});
}
