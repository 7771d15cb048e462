#include "reports/sweep/render.h"

#include <math.h>

#include "reports/charts/plot.h"
#include "reports/document/document.h"
#include "reports/sweep/chart.h"
#include "reports/sweep/json.h"

enum { PLAIN_WIDTH = 100, MARGIN = 2, GUTTER = 2, VALUE_WIDTH = 28, POINT_COLUMNS = 3 };

const char *const sweep_table_names[] = {"points", "fits", "predictions", NULL};

static Cell value_cell(const Sweep *sweep, const SweepPoint *point)
{
    return sweep->numeric ? cell_count(point->n) : cell_text(point->value);
}

static Cell measure_cell(const Sweep *sweep, const Measure *measure, uint32_t point)
{
    return cell_if(!sweep_point(sweep, point)->failure,
                   measure->scale == 1 ? cell_count(measure->counts[point])
                                       : cell_real(measure_real(measure, point)));
}

static uint32_t cell_width(Cell cell)
{
    g_autofree char *text = cell_display(&cell);
    return display_width(text);
}

/* Returns the end of the run of measures, starting at `first`, that belong to one group and fit in
 * `width`. */
static uint32_t end_of_part(const Sweep *sweep, uint32_t first, uint32_t width)
{
    uint32_t used = display_width(sweep->parameter), end = first;
    for (uint32_t i = 0; i < sweep->points->len; i++)
        used = MAX(used, MIN(cell_width(value_cell(sweep, sweep_point(sweep, i))), VALUE_WIDTH));
    Measure *const *measures = (Measure *const *)sweep->measures->pdata;
    for (; end < sweep->measures->len && measures[end]->group == measures[first]->group; end++) {
        uint32_t widest = display_width(measures[end]->title);
        for (uint32_t i = 0; i < sweep->points->len; i++)
            widest = MAX(widest, cell_width(measure_cell(sweep, measures[end], i)));
        used += GUTTER + widest;
        if (end > first && MARGIN + used > width)
            break;
    }
    return end;
}

static Table *points_part(const Sweep *sweep, const char *title, uint32_t first, uint32_t end)
{
    Table *table = table_new("points", title);
    const uint32_t count = POINT_COLUMNS + end - first;
    Column *columns = table_keep(table, g_new0(Column, count));
    columns[0] = (Column){"value", sweep->parameter, sweep->numeric ? ELIDE_NEVER : ELIDE_START};
    columns[1] = (Column){"status"};
    columns[2] = (Column){"reason"};
    for (uint32_t m = first; m < end; m++) {
        const Measure *measure = sweep->measures->pdata[m];
        columns[POINT_COLUMNS + m - first] = (Column){measure->key, measure->title};
    }
    table_set_columns(table, columns, count);
    g_autoptr(GArray) room = g_array_sized_new(false, false, sizeof(Cell), count);
    Cell *cells = (Cell *)g_array_set_size(room, count)->data;
    for (uint32_t i = 0; i < sweep->points->len; i++) {
        const SweepPoint *point = sweep_point(sweep, i);
        cells[0] = value_cell(sweep, point);
        cells[1] = cell_text(point->failure ? "failed" : "ok");
        cells[2] = cell_text(point->failure);
        for (uint32_t m = first; m < end; m++)
            cells[POINT_COLUMNS + m - first] = measure_cell(sweep, sweep->measures->pdata[m], i);
        table_add(table, cells, count)->pinned = point->failure != NULL;
    }
    return table;
}

/* Neighbouring points that failed for the same reason share one warning. */
static void warn_of_failures(Table *table, const Sweep *sweep)
{
    g_autoptr(GString) values = g_string_new(NULL);
    for (uint32_t i = 0; i < sweep->points->len; i++) {
        const SweepPoint *point = sweep_point(sweep, i);
        if (!point->failure)
            continue;
        g_string_append_printf(values, "%s%s", values->len ? ", " : "", point->value);
        if (i + 1 < sweep->points->len && g_strcmp0(point[1].failure, point->failure) == 0)
            continue;
        table_warn(table, "%s=%s: %s", sweep->parameter, values->str, point->failure);
        g_string_truncate(values, 0);
    }
}

/* CSV gets one table with all the measures. People get it split into parts that fit their
 * screen. */
static void add_points(GPtrArray *tables, const Sweep *sweep, const ReportOptions *options)
{
    static const char *const titles[] = {[GROUP_TOTALS] = "Points",
                                         [GROUP_OPERATIONS] = "Operations",
                                         [GROUP_SIMULATED] = "Simulated misses",
                                         [GROUP_ESTIMATE] = "First-order estimate"};
    const bool whole = options->format == report_format_find("csv", NULL);
    const uint32_t width = report_is_page(options) ? UINT32_MAX
                           : options->width        ? options->width
                                                   : PLAIN_WIDTH;
    uint32_t end = whole ? sweep->measures->len : end_of_part(sweep, 0, width);
    Table *table = points_part(sweep, titles[GROUP_TOTALS], 0, end);
    table->subtitle = sweep->subject;
    if (!whole)
        warn_of_failures(table, sweep);
    for (uint32_t i = 0; i < sweep->notes->len; i++)
        table_warn(table, "%s", (char *)sweep->notes->pdata[i]);
    if (!sweep->numeric)
        table_remark(table, "Growth is fitted only if every value is a whole number, 0 or more.");
    g_ptr_array_add(tables, table);
    for (uint32_t first = end; first < sweep->measures->len; first = end) {
        const Measure *measure = sweep->measures->pdata[first];
        end = end_of_part(sweep, first, width);
        g_ptr_array_add(tables, points_part(sweep, titles[measure->group], first, end));
    }
}

static const char *describe_check(Table *table, const Law *law)
{
    if (law->kind == LAW_EXACT)
        return table_printf(
            table, "confirmed by %s",
            (char *)table_keep(table, display_quantity(law->confirmations, "point")));
    if (law->kind == LAW_NONE)
        return NULL;
    g_autofree char *share = display_share(fabs(law->error));
    g_autofree char *times = display_decimal(1 + law->error, 1);
    return law->error >= 1
               ? table_printf(table, "%s times too high", times)
               : table_printf(table, "%s too %s", share, law->error < 0 ? "low" : "high");
}

static Table *fits_table(const Sweep *sweep)
{
    static const Column columns[] = {
        {"measure"},      {NULL, "Measure"}, {"law", "Law"},  {"fit", "Fit"},
        {"confirmed_by"}, {"error_percent"}, {NULL, "Check"},
    };
    Table *table = table_new("fits", "Growth");
    TABLE_SET_COLUMNS(table, columns);
    bool seen[LAW_APPROXIMATE + 1] = {0}, once = false;
    for (uint32_t m = 0; m < sweep->measures->len; m++) {
        const Measure *measure = sweep->measures->pdata[m];
        const Law *law = &measure->law;
        seen[law->kind] = true;
        once |= law->confirmations == 1;
        TABLE_ADD(table, cell_text(measure->key), cell_text(measure->title),
                  cell_text(table_keep(table, law_text(law, sweep->parameter, measure->scale))),
                  cell_text(law_kind_name(law->kind)),
                  cell_if(law->kind == LAW_EXACT, cell_count(law->confirmations)),
                  cell_if(law->kind == LAW_APPROXIMATE, cell_real(100 * law->error)),
                  cell_text(describe_check(table, law)));
    }
    if (seen[LAW_APPROXIMATE])
        table_remark(table,
                     "An approximate law is fitted without the largest point, and checked on "
                     "it. More points may show an exact one: a cubic can take five.");
    if (seen[LAW_NONE])
        table_remark(table, "An approximate law needs at least three points above 0.");
    if (once)
        table_remark(table, "One point is little confirmation; add another to be surer.");
    return table;
}

/* An approximate prediction is rounded to four digits, since further ones would mean nothing. */
static const char *predicted_text(Table *table, const Measure *measure, Prediction prediction,
                                  bool grouped)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (prediction.kind == LAW_NONE)
        return NULL;
    if (prediction.kind == LAW_EXACT)
        return table_keep(table, sweep_digits(measure, prediction.count, grouped));
    g_ascii_formatd(text, sizeof text, "%.4g", prediction.value);
    const double rounded = g_ascii_strtod(text, NULL);
    if (rounded >= 1e15 || (measure->scale > 1 && rounded < 1e3))
        return table_printf(table, "%s", text);
    return table_keep(table, int128_digits(llround(rounded), grouped));
}

/* Predictions may exceed 64 bits, so they are text cells. Text is aligned to the left, so they are
 * padded. */
static void align_right(Table *table, uint32_t column)
{
    uint32_t widest = 0;
    for (uint32_t i = 0; i < table->rows->len; i++)
        widest = MAX(widest, cell_width(*table_cell(table, i, column)));
    for (uint32_t i = 0; i < table->rows->len; i++) {
        Cell *cell = &((Row *)table->rows->pdata[i])->cells[column];
        if (cell->type == CELL_TEXT)
            cell->text = table_printf(table, "%*s", (int)widest, cell->text);
    }
}

static Table *predictions_table(const Sweep *sweep)
{
    const Column columns[] = {{"value", sweep->parameter},
                              {"measure"},
                              {NULL, "Measure"},
                              {"predicted"},
                              {NULL, "Predicted", .sorted_by = "predicted"},
                              {"fit", "Fit"}};
    Table *table = table_new("predictions", "Predictions");
    table_set_columns(table, table_keep(table, g_memdup2(columns, sizeof columns)),
                      G_N_ELEMENTS(columns));
    for (uint32_t i = 0; i < sweep->targets->len; i++) {
        const uint64_t n = g_array_index(sweep->targets, uint64_t, i);
        for (uint32_t m = 0; m < sweep->measures->len; m++) {
            const Measure *measure = sweep->measures->pdata[m];
            const Prediction prediction = sweep_predict(measure, n);
            TABLE_ADD(table, cell_count(n), cell_text(measure->key), cell_text(measure->title),
                      cell_text(predicted_text(table, measure, prediction, false)),
                      cell_text(predicted_text(table, measure, prediction, true)),
                      cell_text(law_kind_name(prediction.kind)));
        }
    }
    align_right(table, table_column(table, "predicted") + 1);
    table_remark(table, "These hold if the program works the same way at that size.");
    g_autoptr(GPtrArray) caveats = sweep_caveats(sweep);
    for (uint32_t i = 0; i < caveats->len; i++)
        table_warn(table, "%s", (char *)caveats->pdata[i]);
    return table;
}

static bool wants(const ReportOptions *options, const char *name)
{
    return !options->tables || g_strv_contains(options->tables, name) ||
           g_strv_contains(options->tables, "all");
}

static void free_table(gpointer table)
{
    table_free(table);
}

void sweep_render(const Sweep *sweep, const ReportOptions *options, GString *out)
{
    if (report_wants_json(options)) {
        sweep_to_json(sweep, out);
        return;
    }
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func(free_table);
    if (wants(options, "points"))
        add_points(tables, sweep, options);
    if (wants(options, "fits") && sweep->numeric && sweep->measures->len)
        g_ptr_array_add(tables, fits_table(sweep));
    if (wants(options, "predictions") && sweep->targets->len && sweep->measures->len)
        g_ptr_array_add(tables, predictions_table(sweep));
    for (uint32_t i = 0; options->top > 0 && i < tables->len; i++)
        table_cut(tables->pdata[i], report_top(options));
    const uint32_t failures = sweep_failures(sweep);
    g_autofree char *incomplete =
        failures ? g_strdup_printf("no counts for %u of %u points", failures, sweep->points->len)
                 : NULL;
    g_autoptr(GPtrArray) pictures = plot_pictures_new();
    if (report_wants_pictures(options))
        sweep_add_pictures(pictures, sweep);
    g_autofree char *title = g_strjoin(": ", sweep->parameter, sweep->subject, NULL);
    g_autofree char *heading = g_strconcat("Sweep of ", title, NULL);
    report_render_document((Document){incomplete, tables, .title = heading, .pictures = pictures},
                           options, out);
}
