/* Draws work per cycle against work per byte. The flat roof is what the units can do with this mix
 * of operations. Each memory level has a slope, and a point at its own arithmetic intensity.
 * Levels often share a point, so only the key names them, and each has a marker that fits around
 * that of the level before it. */
#include "reports/charts/roofline.h"

#include "reports/charts/chart.h"
#include "reports/charts/energy.h"
#include "reports/charts/log_ticks.h"
#include "reports/models/quantity.h"
#include "reports/schedule/sizing.h"

#include <math.h>

enum { PLOT_HEIGHT = 336, LEFT = 90, RIGHT = 32, AXIS_HEIGHT = 66, KEY_LINE = 22, MOST_LEVELS = 3 };

typedef struct {
    const char *name;
    double bytes, cycles; /* These are totals for the whole profile, with all the ports in use. */
} Level;

typedef struct {
    double work, compute_cycles;
    bool counts_flops;
    Level levels[MOST_LEVELS];
    uint32_t level_count;
} Roofs;

/* Returns how many such units or ports the design has. That is 1 unless the design is sized. */
static double units_of(const Sizing *sizing, const char *op, const char *type)
{
    for (uint32_t i = 0; sizing && i < sizing->units->len; i++) {
        const SizedUnit *unit = &g_array_index(sizing->units, SizedUnit, i);
        if (g_str_equal(unit->op, op) && g_str_equal(unit->type, type))
            return MAX(unit->needed, 1);
    }
    return 1;
}

static Roofs find_roofs(const Estimate *estimate, const Sizing *sizing)
{
    const Cost *totals = &estimate->profile->totals;
    Roofs roofs = {.work = (double)totals->flops, .counts_flops = totals->flops > 0};
    Level accesses = {"loads and stores",
                      (double)totals->traffic.bytes_read + (double)totals->traffic.bytes_written};
    for (uint32_t i = 0; i < estimate->rows->len; i++) {
        const EstimateRow *row = &g_array_index(estimate->rows, EstimateRow, i);
        if (row->group == ESTIMATE_OPERATION && !roofs.counts_flops)
            roofs.work += (double)row->count;
        if (row->group == ESTIMATE_MEMORY && row->cycles > 0)
            roofs.levels[roofs.level_count++] = (Level){
                row->op, (double)row->count, row->cycles / units_of(sizing, row->op, row->type)};
        else if (estimate_is_access(row))
            accesses.cycles += row->cycles;
        else if (model_is_cpu(estimate->model))
            roofs.compute_cycles += row->cycles;
    }
    if (roofs.level_count == 0 && accesses.cycles > 0 && accesses.bytes > 0)
        roofs.levels[roofs.level_count++] = accesses;
    for (uint32_t i = 0; i < estimate->units->len; i++) {
        const EstimateUnit *unit = &g_array_index(estimate->units, EstimateUnit, i);
        const double cycles = unit->count * unit->interval / units_of(sizing, unit->op, unit->type);
        roofs.compute_cycles = MAX(roofs.compute_cycles, cycles);
    }
    return roofs;
}

static void append_real(GString *out, const char *before, double value, const char *after)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(out, "%s%s%s", before,
                           g_ascii_formatd(digits, sizeof digits, "%.6e", value), after);
}

static void append_range(GString *out, char axis, double low, double high)
{
    g_string_append_printf(out, "set %crange ", axis);
    append_real(out, "[", low, " : ");
    append_real(out, "", high, "]\n");
    charts_append_log_ticks(out, axis, low, high);
}

/* The key has a line for each level, and one for the rate that a sized design needs. */
static uint32_t bottom_margin(const Roofs *roofs, double needed)
{
    return AXIS_HEIGHT + KEY_LINE * (roofs->level_count + (needed > 0));
}

/* The axes cover every point, and every corner where a slope meets the roof. `needed` is 0 for a
 * design that is not sized. */
static void append_axes(GString *out, const Roofs *roofs, double needed)
{
    const double peak = roofs->work / roofs->compute_cycles;
    double left = INFINITY, right = 0, bottom = needed > 0 ? MIN(peak, needed) : peak;
    for (uint32_t i = 0; i < roofs->level_count; i++) {
        const Level *level = &roofs->levels[i];
        const double point = roofs->work / level->bytes,
                     ridge = peak * level->cycles / level->bytes;
        left = MIN(left, MIN(point, ridge));
        right = MAX(right, MAX(point, ridge));
        bottom = MIN(bottom, roofs->work / level->cycles);
    }
    const char *work = roofs->counts_flops ? "FLOPs" : "Operations";
    g_string_append_printf(
        out,
        "set lmargin at screen %d / width\n"
        "set rmargin at screen 1 - %d / width\n"
        "set bmargin at screen %u / height\n"
        "set key at screen 0.5, 6 / height center bottom vertical maxcols 1 spacing 1.2\n"
        "set xlabel \"%s per byte moved\"\n"
        "set ylabel \"%s per cycle\"\n"
        "set logscale xy\n"
        "set format xy \"%%g\"\n"
        "set samples 1000\n"
        "set grid xtics ytics linetype 1 linecolor rgb 0xe4e4e4\n",
        LEFT, RIGHT, bottom_margin(roofs, needed), work, work);
    append_range(out, 'x', left / 8, right * 8);
    append_range(out, 'y', bottom / 12, MAX(peak, needed) * 4);
    append_real(out, "peak = ", peak,
                "\nroof(limit) = limit < peak ? limit : peak\n"
                "slope(limit) = limit < peak ? limit : NaN\n"
                "flat(limit) = limit < peak ? NaN : peak\n");
}

/* Returns a level's distance from the core, from 0 to 2. */
static int distance(const Level *level)
{
    return g_str_equal(level->name, "dram") ? 2 : g_str_equal(level->name, "ll");
}

static void append_plot(Chart *chart, const Roofs *roofs, double needed)
{
    static const struct {
        const char *colour, *line, *marker;
    } styles[MOST_LEVELS] = {
        {CHART_BLUE, "linewidth 2", "pointtype 7 pointsize 0.9 * marker_scale"},
        {CHART_ORANGE, "linewidth 4", "pointtype 6 pointsize 1.5 * marker_scale"},
        {CHART_GREY, "linewidth 7", "pointtype 4 pointsize 2 * marker_scale"}};
    GString *out = chart->commands;
    g_string_append(chart->data, "# level\tper_byte\tbytes_per_cycle\n");
    g_string_append(out, "plot \\\n");
    if (needed > 0)
        append_real(out, "    ", needed,
                    " dashtype 2 linecolor rgb 0x444444 title \"needed for the rate\", \\\n");
    /* The farthest level comes first, so its wide line shows around any that coincide with it. */
    double widest = 0;
    for (uint32_t i = 0; i < roofs->level_count; i++) {
        const Level *level = &roofs->levels[i];
        widest = MAX(widest, level->bytes / level->cycles);
        append_real(out, "    slope(x * ", level->bytes / level->cycles, ") ");
        g_string_append_printf(out, "%s linecolor rgb %s notitle, \\\n",
                               styles[distance(level)].line, styles[distance(level)].colour);
    }
    append_real(out, "    flat(x * ", widest, ") linewidth 2 linecolor rgb 0x222222 notitle, \\\n");
    for (uint32_t i = 0; i < roofs->level_count; i++) {
        const Level *level = &roofs->levels[i];
        const double bandwidth = level->bytes / level->cycles;
        g_autofree char *shown = quantity_number(bandwidth);
        g_string_append_printf(chart->data, "\"%s\"", level->name);
        append_real(chart->data, "\t", roofs->work / level->bytes, "\t");
        append_real(chart->data, "", bandwidth, "\n");
        g_string_append_printf(
            out,
            "    data every ::%u::%u using 2:(roof($2 * $3)) with linespoints %s "
            "linewidth 2 linecolor rgb %s title \"%s: %s bytes a cycle\"%s\n",
            i, i, styles[distance(level)].marker, styles[distance(level)].colour, level->name,
            shown, i + 1 < roofs->level_count ? ", \\" : "");
    }
}

bool charts_roofline(Chart *chart, const Labels *labels)
{
    const Estimate *estimate = labels_estimate(labels);
    const HardwareOptions *hardware = &labels->hardware;
    if (!estimate)
        return false;
    g_autoptr(Sizing) sizing = hardware->rate > 0 ? sizing_new(estimate, hardware, 0) : NULL;
    const Roofs roofs = find_roofs(estimate, sizing);
    if (roofs.work <= 0 || roofs.compute_cycles <= 0 || roofs.level_count == 0)
        return false;
    const double needed = sizing ? roofs.work / sizing->calls / sizing->budget : 0;
    g_autofree char *peak = quantity_number(roofs.work / roofs.compute_cycles);
    chart->title = "Roofline";
    chart->height = PLOT_HEIGHT + bottom_margin(&roofs, needed);
    g_ptr_array_add(chart->notes,
                    g_strdup_printf("A first-order estimate for %s, %s: at most %s %s a cycle",
                                    model_name(estimate->model),
                                    model_is_cpu(estimate->model) ? "one core"
                                    : sizing                      ? "as sized"
                                                                  : "one unit of each kind",
                                    peak, roofs.counts_flops ? "FLOPs" : "operations"));
    g_ptr_array_add(chart->notes,
                    g_strdup("A point on a slope is bound by that memory, and on the flat by "
                             "computing."));
    charts_note_estimate(chart, estimate);
    append_axes(chart->commands, &roofs, needed);
    append_plot(chart, &roofs, needed);
    return true;
}
