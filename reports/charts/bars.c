/* Draws a table's rows as bars. The bars are horizontal, so that long names are easy to read. Each
 * ends in its exact count, which matters when a bar is too short to see. */
#include "reports/charts/bars.h"

#include "reports/charts/chart.h"
#include "reports/charts/gnuplot_text.h"
#include "reports/tables/code_locations.h"
#include "reports/tables/instruction_mix.h"
#include "reports/tables/memory/objects.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_BARS = 20,
    FEWEST_BARS = 10,
    LONGEST_LABEL = 42,
    BAR_PITCH = 24,
    AXIS_HEIGHT = 58,
    KEY_HEIGHT = 24,
    MARGIN = 24,
};

typedef struct {
    TableBuilder *build;
    const char *count_key, *axis_label;
    char *(*label)(const Table *table, uint32_t row);
    /* A chart of two series has their titles, and a function that tells whether a row belongs to
     * the second. */
    const char *series[2];
    bool (*in_second_series)(const Table *table, uint32_t row);
    /* Such a row keeps its own bar, however small it is. */
    bool (*is_kept)(const Table *table, uint32_t row);
    /* The column `part_key` holds a part of each count, which is drawn over the bar as the second
     * series. Captions call it `part_name`. */
    const char *part_key, *part_name;
} BarChart;

typedef enum { BAR_FIRST, BAR_SECOND, BAR_OTHERS, BAR_UNKNOWN, BAR_KINDS } BarKind;

typedef struct {
    GString *data;
    const char *part_name;
    uint64_t whole, largest;
    uint32_t count, label_width, value_width;
    bool has[BAR_KINDS];
} Bars;

static void add_bar(Bars *bars, const char *name, uint64_t count, uint64_t part, BarKind kind)
{
    g_autofree char *clean = charts_clean(name);
    g_autofree char *label = display_elide(clean, LONGEST_LABEL, ELIDE_NAME);
    g_autofree char *number = display_count(count);
    g_autofree char *share = display_share((double)count / (double)bars->whole);
    g_autofree char *part_number = display_count(part);
    g_autofree char *value = bars->part_name ? g_strdup_printf("%s (%s); %s %s", number, share,
                                                               bars->part_name, part_number)
                                             : g_strdup_printf("%s (%s)", number, share);
    charts_append_string(bars->data, label);
    g_string_append_printf(bars->data, "\t%" PRIu64 "\t\"%s\"\t%d", count, value, kind);
    if (bars->part_name)
        g_string_append_printf(bars->data, "\t%" PRIu64, part);
    g_string_append_c(bars->data, '\n');
    bars->count++;
    bars->has[kind] = true;
    bars->largest = MAX(bars->largest, count);
    bars->label_width = MAX(bars->label_width, display_width(label));
    bars->value_width = MAX(bars->value_width, display_width(value));
}

static void add_bars(Bars *bars, const BarChart *kind, const Table *table)
{
    uint32_t column = table_column(table, kind->count_key), rows = 0;
    for (; rows < table->rows->len && table_cell(table, rows, column)->integer; rows++)
        bars->whole += table_cell(table, rows, column)->integer;
    if (bars->whole == 0)
        return;
    /* Rows that keep their bar displace other rows, but never the FEWEST_BARS largest. */
    uint32_t shown = rows > MOST_BARS ? MOST_BARS - 1 : rows;
    for (uint32_t i = rows; rows > MOST_BARS && kind->is_kept && i-- > shown;)
        shown -= shown > FEWEST_BARS && kind->is_kept(table, i);
    uint64_t rest = 0, rest_part = 0, rest_rows = 0;
    g_string_append_printf(bars->data, "# label\tcount\tcaption\tseries%s\n",
                           kind->part_key ? "\tpart" : "");
    for (uint32_t i = 0; i < rows; i++) {
        uint64_t count = table_cell(table, i, column)->integer;
        uint64_t part =
            kind->part_key ? table_cell(table, i, table_column(table, kind->part_key))->integer : 0;
        bool unknown = ((const Row *)table->rows->pdata[i])->pinned;
        if (i >= shown && !unknown && !(kind->is_kept && kind->is_kept(table, i))) {
            rest += count;
            rest_part += part;
            rest_rows++;
            continue;
        }
        g_autofree char *label = kind->label(table, i);
        bool second = kind->in_second_series && kind->in_second_series(table, i);
        add_bar(bars, label, count, part, unknown ? BAR_UNKNOWN : second ? BAR_SECOND : BAR_FIRST);
    }
    if (rest_rows) {
        g_autofree char *label = display_quantity(rest_rows, "other");
        add_bar(bars, label, rest, rest_part, BAR_OTHERS);
    }
}

/* Returns the smallest of 1, 2, 5, 10, 20... that divides the axis into at most six steps. */
static double tick_step(double length)
{
    double decade = pow(10, floor(log10(MAX(length / 6, 1))));
    double multiple = length / 6 / decade;
    return decade * (multiple <= 1 ? 1 : multiple <= 2 ? 2 : multiple <= 5 ? 5 : 10);
}

static void append_axes(Chart *chart, const BarChart *kind, const Bars *bars)
{
    static const char *const units[] = {"", " (thousands)", " (millions)", " (billions)",
                                        " (trillions)"};
    double left = MARGIN + bars->label_width * CHART_CHARACTER_WIDTH;
    double room = CHART_WIDTH - left - MARGIN;
    double length =
        (double)bars->largest * room / (room - (bars->value_width + 2) * CHART_CHARACTER_WIDTH);
    double step = tick_step(length);
    uint32_t unit = MIN((uint32_t)log10(step) / 3, G_N_ELEMENTS(units) - 1);
    g_autofree char *end = display_decimal(length, 2);
    g_string_append_printf(chart->commands,
                           "unit = 1e%u\n"
                           "set lmargin at screen %.0f / width\n"
                           "set rmargin at screen 1 - %d / width\n"
                           "set bmargin at screen %d / height\n"
                           "set xlabel \"%s%s\"\n"
                           "set xrange [0 : %s / unit]\n"
                           "set xtics %.0f.0 / unit format \"%%.0f\"\n"
                           "set yrange [%u - 0.3 : -0.7]\n"
                           "set ytics scale 0 font \"monospace,%d\"\n",
                           3 * unit, left, MARGIN, AXIS_HEIGHT + (kind->series[0] ? KEY_HEIGHT : 0),
                           kind->axis_label, units[unit], end, step, bars->count, CHART_FONT_SIZE);
}

static void append_plot(Chart *chart, const BarChart *kind, const Bars *bars)
{
    static const char *const colours[BAR_KINDS] = {CHART_BLUE, CHART_ORANGE, CHART_GREY,
                                                   CHART_VERMILION};
    g_string_append(chart->commands, "set style fill solid noborder\nplot \\\n");
    for (uint32_t i = 0; i < BAR_KINDS; i++) {
        if (!bars->has[i])
            continue;
        const char *title = i < G_N_ELEMENTS(kind->series) ? kind->series[i] : NULL;
        g_string_append_printf(chart->commands,
                               "    data using ($4 == %u ? $2 / unit : NaN):0:(0):($2 / unit):"
                               "($0 - 0.35):($0 + 0.35) \\\n"
                               "        with boxxyerror linecolor rgb %s title \"%s\", \\\n",
                               i, colours[i], title ? title : "");
    }
    if (kind->part_key)
        g_string_append_printf(
            chart->commands,
            "    data using ($5 / unit):0:(0):($5 / unit):($0 - 0.2):($0 + 0.2) \\\n"
            "        with boxxyerror linecolor rgb %s title \"%s\", \\\n",
            colours[BAR_SECOND], kind->series[1]);
    g_string_append(chart->commands, "    data using ($2 / unit):0:3:yticlabels(1) with labels "
                                     "left offset 0.6, 0 notitle\n");
}

static bool build_bars(Chart *chart, const Labels *labels, const BarChart *kind)
{
    g_autoptr(Table) table = table_new(NULL, NULL);
    kind->build(table, labels);
    Bars bars = {chart->data, kind->part_name};
    add_bars(&bars, kind, table);
    if (bars.count == 0)
        return false;
    for (uint32_t i = 0; i < table->warnings->len; i++)
        g_ptr_array_add(chart->notes, g_strdup(table->warnings->pdata[i]));
    chart->height =
        bars.count * BAR_PITCH + BAR_PITCH / 2 + AXIS_HEIGHT + (kind->series[0] ? KEY_HEIGHT : 0);
    append_axes(chart, kind, &bars);
    append_plot(chart, kind, &bars);
    return true;
}

static char *class_label(const Table *table, uint32_t row)
{
    return cell_display(table_cell(table, row, table_column(table, "name")));
}

bool charts_mix(Chart *chart, const Labels *labels)
{
    static const BarChart kind = {tables_classes, "count", "Instructions executed",
                                  .label = class_label};
    chart->title = "Instruction mix";
    return build_bars(chart, labels, &kind);
}

static char *operation_label(const Table *table, uint32_t row)
{
    g_autofree char *op = cell_display(table_cell(table, row, table_column(table, "op")));
    g_autofree char *type = cell_display(table_cell(table, row, table_column(table, "type")));
    return g_strconcat(op, " ", type, NULL);
}

static bool is_floating(const Table *table, uint32_t row)
{
    return table_cell(table, row, table_column(table, "type"))->text[0] != 'i';
}

static bool is_arithmetic(const Table *table, uint32_t row)
{
    static const char *const ops[] = {"add", "sub", "mul", "div", "fma", "sqrt", NULL};
    return g_strv_contains(ops, table_cell(table, row, table_column(table, "op"))->text);
}

bool charts_operations(Chart *chart, const Labels *labels)
{
    static const BarChart kind = {
        tables_operations,
        "count",
        "Operations, one per active lane",
        operation_label,
        {"integer", "floating point"},
        is_floating,
        is_arithmetic,
    };
    chart->title = "Operations by type";
    return build_bars(chart, labels, &kind);
}

/* The only column without a key has the label that tells functions of the same name apart. */
static char *function_label(const Table *table, uint32_t row)
{
    return cell_display(table_cell(table, row, table_column(table, NULL)));
}

bool charts_functions(Chart *chart, const Labels *labels)
{
    static const BarChart kind = {tables_functions, "instructions",
                                  "Instructions executed, without callees",
                                  .label = function_label};
    chart->title = "Instructions by function";
    return build_bars(chart, labels, &kind);
}

static char *object_label(const Table *table, uint32_t row)
{
    return cell_display(table_cell(table, row, table_column(table, "object")));
}

bool charts_misses(Chart *chart, const Labels *labels)
{
    static const BarChart kind = {tables_objects,
                                  "d1_misses",
                                  "Simulated misses",
                                  object_label,
                                  {"D1 misses", "of those, LL misses"},
                                  .part_key = "ll_misses",
                                  .part_name = "LL"};
    chart->title = "Cache misses by data object";
    return build_bars(chart, labels, &kind);
}
