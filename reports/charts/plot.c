/* Puts each chart into a script of its own, and has gnuplot run it.
 *
 * A script names only files beside it, and gnuplot is started in that directory, so the directory's
 * name never has to be quoted and the files can be moved together. */
#include "reports/charts/plot.h"

#include "reports/charts/allocation_scatter.h"
#include "reports/charts/bars.h"
#include "reports/charts/designs.h"
#include "reports/charts/energy.h"
#include "reports/charts/field_heat_map.h"
#include "reports/charts/gnuplot_text.h"
#include "reports/charts/miss_curve.h"
#include "reports/charts/offsets.h"
#include "reports/charts/roofline.h"
#include "reports/document/document.h"
#include "reports/util/tool_environment.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

G_DEFINE_QUARK(stepcount_plot_error, plot_error)

enum { TITLE_HEIGHT = 40, NOTE_HEIGHT = 18, NOTE_LENGTH = 100, PNG_GRAIN = 3 };

typedef struct {
    const char *name;
    ChartBuilder *build;
} ChartKind;

static const ChartKind kinds[] = {
    {"mix", charts_mix},
    {"operations", charts_operations},
    {"functions", charts_functions},
    {"allocations", charts_allocations},
    {"fields", charts_fields},
    {"offsets", charts_offsets},
    {"misses", charts_misses},
    {"miss_curve", charts_miss_curve},
    {"energy", charts_energy},
    {"models", charts_models},
    {"roofline", charts_roofline},
    {"designs", charts_designs},
};

/* Adds lines under the title, and moves `top` below them. */
static void append_note(GString *out, const char *text, const char *style, uint32_t *top)
{
    g_autofree char *clean = charts_clean(text);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    display_wrap(clean, NOTE_LENGTH, lines);
    for (uint32_t i = 0; i < lines->len; i++) {
        g_autofree char *line = display_elide(lines->pdata[i], NOTE_LENGTH, ELIDE_END);
        g_string_append(out, "set label ");
        charts_append_string(out, line);
        g_string_append_printf(out, " at screen 0.5, 1 - %u / height center %s\n", *top, style);
        *top += NOTE_HEIGHT;
    }
}

static char *describe_run(const Labels *labels)
{
    const GPtrArray *command = labels->profile->run.command;
    g_autofree char *region = profile_region(labels->profile);
    if (!region || command->len == 0)
        return g_steal_pointer(&region);
    g_autofree char *clean = charts_clean(region);
    g_autofree char *brief = display_elide(clean, NOTE_LENGTH, ELIDE_NAME);
    g_autofree char *program = g_path_get_basename(command->pdata[0]);
    return g_strdup_printf("Counted: %s. Program: %s (%s)", brief, program, labels->profile->arch);
}

/* Returns the heading's height. `labels` may be NULL. A chart on the HTML page leaves it to the
 * page to describe the run and to give the warnings. */
static uint32_t append_heading(GString *out, const Chart *chart, const Labels *labels,
                               bool is_on_page)
{
    g_string_append_printf(out,
                           "set label \"%s\" at screen 0.5, 1 - %d / height center "
                           "font \"sans-serif Bold,%d\"\n",
                           chart->title, TITLE_HEIGHT / 2, CHART_FONT_SIZE + 3);
    uint32_t top = TITLE_HEIGHT;
    g_autofree char *run = labels && !is_on_page ? describe_run(labels) : NULL;
    if (run)
        append_note(out, run, "textcolor rgb 0x444444", &top);
    for (uint32_t i = 0; i < chart->notes->len; i++)
        append_note(out, chart->notes->pdata[i], "textcolor rgb 0x444444", &top);
    for (uint32_t i = 0; !is_on_page && i < chart->warnings->len; i++)
        append_note(out, chart->warnings->pdata[i], "textcolor rgb 0x444444", &top);
    if (labels && profile_incomplete(labels->profile)) {
        g_autofree char *alarm =
            g_strconcat("INCOMPLETE RUN: ", profile_incomplete(labels->profile), NULL);
        append_note(out, alarm, "textcolor rgb " CHART_VERMILION, &top);
    }
    g_string_append_printf(out, "set tmargin at screen 1 - %u / height\n", top);
    return top;
}

static char *build_svg_script(const char *name, const Chart *chart, const Labels *labels,
                              bool is_on_page)
{
    g_autoptr(GString) heading = g_string_new(NULL);
    uint32_t height = chart->height + append_heading(heading, chart, labels, is_on_page);
    return g_strdup_printf(
        "# Written by stepcount. To draw the chart again, run in this directory: gnuplot %s.gp\n"
        "reset\n"
        "name = \"%s\"\n"
        "data = name . \".dat\"\n"
        "width = %d.0\n"
        "height = %u.0\n"
        "marker_scale = 1\n"
        "set encoding utf8\n"
        "set datafile separator tab\n"
        "\n"
        "set terminal svg size width, height noenhanced font \"sans-serif,%d\" background "
        "\"white\"\n"
        "set output name . \".svg\"\n"
        "\n"
        "%s"
        "set border 3\n"
        "set tics out nomirror scale 0.6\n"
        "set xlabel offset 0, 0.4\n"
        "set key at screen 0.5, 6 / height center bottom horizontal reverse Left samplen 2\n"
        "%s",
        name, name, CHART_WIDTH, height, CHART_FONT_SIZE, heading->str, chart->commands->str);
}

static char *build_script(const char *name, const Chart *chart, const Labels *labels)
{
    g_autofree char *svg = build_svg_script(name, chart, labels, false);
    return g_strdup_printf(
        "%s"
        "\n"
        "# Cairo's fonts are measured in points, of which three make four pixels.\n"
        "set xlabel offset 0, 0\n"
        "if (strstrt(GPVAL_TERMINALS, \"pngcairo\")) {\n"
        "    grain = %d\n"
        "    set terminal pngcairo size grain * width, grain * height noenhanced \\\n"
        "        font \"sans-serif,%d\" fontscale 0.75 * grain linewidth grain background "
        "\"white\"\n"
        "    set output name . \".png\"\n"
        "    marker_scale = grain\n"
        "    set pointsize marker_scale\n"
        "    replot\n"
        "} else {\n"
        "    print \"This gnuplot has no pngcairo terminal, so there is no \" . name . \".png.\"\n"
        "}\n"
        "\n"
        "# The page is as large as the SVG, at 96 pixels to the inch. The scales match its text "
        "and lines.\n"
        "if (strstrt(GPVAL_TERMINALS, \"pdfcairo\")) {\n"
        "    set terminal pdfcairo size width / 96, height / 96 noenhanced \\\n"
        "        font \"sans-serif,%d\" fontscale 0.5625 linewidth 1.5 background \"white\"\n"
        "    set output name . \".pdf\"\n"
        "    marker_scale = 0.75\n"
        "    set pointsize marker_scale\n"
        "    replot\n"
        "} else {\n"
        "    print \"This gnuplot has no pdfcairo terminal, so there is no \" . name . \".pdf.\"\n"
        "}\n"
        "unset output\n",
        svg, PNG_GRAIN, CHART_FONT_SIZE, CHART_FONT_SIZE);
}

static char *chart_path(const char *directory, const char *name, const char *extension)
{
    g_autofree char *file = g_strconcat(name, ".", extension, NULL);
    return g_build_filename(directory, file, NULL);
}

/* Replaces one of a chart's files, or removes it if `contents` is NULL. */
static bool put_file(const char *directory, const char *name, const char *extension,
                     const char *contents, GError **error)
{
    g_autofree char *path = chart_path(directory, name, extension);
    if (contents)
        return g_file_set_contents(path, contents, -1, error);
    if (g_unlink(path) == 0 || errno == ENOENT)
        return true;
    const char *cause = g_strerror(errno);
    g_autofree char *shown = display_clean(path);
    g_set_error(error, PLOT_ERROR, PLOT_ERROR_FAILED, "cannot remove the outdated %s: %s", shown,
                cause);
    return false;
}

static bool remove_pictures(const char *directory, const char *name, GError **error)
{
    return put_file(directory, name, "svg", NULL, error) &&
           put_file(directory, name, "png", NULL, error) &&
           put_file(directory, name, "pdf", NULL, error);
}

static Chart chart_make(void)
{
    return (Chart){.data = g_string_new(NULL),
                   g_string_new(NULL),
                   g_ptr_array_new_with_free_func(g_free),
                   g_ptr_array_new_with_free_func(g_free)};
}

static void chart_clear(Chart *chart)
{
    g_string_free(chart->data, true);
    g_string_free(chart->commands, true);
    g_ptr_array_unref(chart->notes);
    g_ptr_array_unref(chart->warnings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Chart, chart_clear)

/* Writes a chart's data and script, or removes them if `chart` is NULL. Pictures from an earlier
 * run are always removed, so that they cannot pass for this run's if gnuplot fails. */
static bool write_chart(const char *name, const Chart *chart, const Labels *labels,
                        const char *directory, GError **error)
{
    g_autofree char *script = chart ? build_script(name, chart, labels) : NULL;
    return put_file(directory, name, "dat", chart ? chart->data->str : NULL, error) &&
           put_file(directory, name, "gp", script, error) &&
           remove_pictures(directory, name, error);
}

static bool run_gnuplot(const char *script, const char *directory, GError **error)
{
    const char *arguments[] = {"gnuplot", "--default-settings", script, NULL};
    g_auto(GStrv) environment = environment_for_tools();
    g_autofree char *complaints = NULL;
    g_autoptr(GError) failure = NULL;
    int status = 0;
    if (!g_spawn_sync(directory, (char **)arguments, environment,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
                      &complaints, &status, &failure)) {
        g_set_error(error, PLOT_ERROR, PLOT_ERROR_NO_GNUPLOT,
                    "cannot draw the charts: %s; install gnuplot (Debian: gnuplot-nox)",
                    failure->message);
        return false;
    }
    if (g_spawn_check_wait_status(status, &failure))
        return true;
    /* The last line of gnuplot's errors has the cause. The lines before it quote the script. */
    const char *last_line = strrchr(g_strstrip(complaints), '\n');
    g_autofree char *cause = display_clean(last_line     ? last_line + 1
                                           : *complaints ? complaints
                                                         : failure->message);
    g_set_error(error, PLOT_ERROR, PLOT_ERROR_FAILED, "gnuplot failed: %s", cause);
    return false;
}

static bool draw_chart(const char *name, const char *directory, GError **error)
{
    g_autofree char *script = g_strconcat(name, ".gp", NULL);
    g_autoptr(GError) failure = NULL;
    if (run_gnuplot(script, directory, &failure))
        return true;
    remove_pictures(directory, name, NULL);
    g_autofree char *shown = display_clean(directory);
    if (failure->code == PLOT_ERROR_NO_GNUPLOT)
        g_set_error(error, PLOT_ERROR, PLOT_ERROR_FAILED, "%s, then run 'gnuplot *.gp' in %s",
                    failure->message, shown);
    else
        g_set_error(error, PLOT_ERROR, PLOT_ERROR_FAILED,
                    "%s; to try again, run 'gnuplot %s' in %s", failure->message, script, shown);
    return false;
}

static bool has_picture(const char *directory, const char *name, const char *extension)
{
    g_autofree char *path = chart_path(directory, name, extension);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* A script skips the formats whose terminals gnuplot lacks. */
static bool check_formats(const char *name, const char *directory, GError **error)
{
    const bool has_png = has_picture(directory, name, "png");
    const bool has_pdf = has_picture(directory, name, "pdf");
    if (has_png && has_pdf)
        return true;
    g_autofree char *shown = display_clean(directory);
    g_set_error(error, PLOT_ERROR, PLOT_ERROR_NO_TERMINAL,
                "the charts are not written as %s terminal; install one that was built with Cairo "
                "(Debian: gnuplot-nox), then run 'gnuplot *.gp' in %s",
                has_png   ? "PDF, since this gnuplot has no pdfcairo"
                : has_pdf ? "PNG, since this gnuplot has no pngcairo"
                          : "PNG or PDF, since this gnuplot has no pngcairo or pdfcairo",
                shown);
    return false;
}

bool plot_profile(const Profile *profile, const HardwareOptions *hardware, const char *directory,
                  GError **error)
{
    g_autoptr(Labels) labels = labels_new(profile);
    labels_apply_hardware(labels, hardware);
    bool has_data[G_N_ELEMENTS(kinds)];
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_auto(Chart) chart = chart_make();
        has_data[i] = kinds[i].build(&chart, labels);
        if (!write_chart(kinds[i].name, has_data[i] ? &chart : NULL, labels, directory, error))
            return false;
    }
    const char *drawn = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (has_data[i] && !draw_chart(kinds[i].name, directory, error))
            return false;
        drawn = has_data[i] ? kinds[i].name : drawn;
    }
    return !drawn || check_formats(drawn, directory, error);
}

bool plot_chart(const char *name, bool (*build)(Chart *chart, const void *subject),
                const void *subject, const char *directory, GError **error)
{
    g_auto(Chart) chart = chart_make();
    const bool has_data = build(&chart, subject);
    return write_chart(name, has_data ? &chart : NULL, NULL, directory, error) &&
           (!has_data ||
            (draw_chart(name, directory, error) && check_formats(name, directory, error)));
}

static void free_picture(gpointer data)
{
    Picture *picture = data;
    g_free(picture->svg);
    g_free(picture->failure);
    g_ptr_array_unref(picture->warnings);
    g_free(picture);
}

GPtrArray *plot_pictures_new(void)
{
    return g_ptr_array_new_with_free_func(free_picture);
}

static char *draw_svg(const Chart *chart, const Labels *labels, GError **error)
{
    g_autofree char *directory = g_dir_make_tmp("stepcount-XXXXXX", error);
    if (!directory)
        return NULL;
    g_autofree char *script = build_svg_script("chart", chart, labels, true);
    g_autofree char *path = chart_path(directory, "chart", "svg");
    char *svg = NULL;
    if (put_file(directory, "chart", "dat", chart->data->str, error) &&
        put_file(directory, "chart", "gp", script, error) &&
        run_gnuplot("chart.gp", directory, error))
        g_file_get_contents(path, &svg, NULL, error);
    write_chart("chart", NULL, NULL, directory, NULL);
    g_rmdir(directory);
    return svg;
}

static void add_picture(GPtrArray *pictures, const Chart *chart, const Labels *labels)
{
    g_autoptr(GError) error = NULL;
    Picture *picture = g_new0(Picture, 1);
    picture->svg = draw_svg(chart, labels, &error);
    picture->failure = error ? g_strdup(error->message) : NULL;
    picture->warnings = g_ptr_array_ref(chart->warnings);
    g_ptr_array_add(pictures, picture);
}

void plot_add_profile_pictures(GPtrArray *pictures, const Labels *labels)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_auto(Chart) chart = chart_make();
        if (kinds[i].build(&chart, labels))
            add_picture(pictures, &chart, labels);
    }
}

void plot_add_picture(GPtrArray *pictures, bool (*build)(Chart *chart, const void *subject),
                      const void *subject)
{
    g_auto(Chart) chart = chart_make();
    if (build(&chart, subject))
        add_picture(pictures, &chart, NULL);
}
