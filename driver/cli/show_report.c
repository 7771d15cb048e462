#include "driver/cli/show_report.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "driver/cli/output_file.h"
#include "reports/charts/plot.h"
#include "reports/models/builtin.h"
#include "reports/models/open.h"
#include "reports/models/quantity.h"
#include "reports/profile/json/gzip.h"
#include "reports/profile/json/read.h"
#include "reports/profile/json/write.h"
#include "reports/schedule/accelerator.h"
#include "reports/schedule/named_limits.h"

enum { PLAIN_WIDTH = 100 }; /* The width of a report that does not go to a terminal. */

void show_add_lists(GOptionContext *context, const char *formats, const char *tables)
{
    g_autofree char *models = model_builtin_names();
    cli_add_list(context, "Formats", formats);
    cli_add_list(context, "Tables", tables);
    cli_add_list(context, "Models", models);
}

void show_add_entries(Show *show, bool for_sweep, GOptionContext *context)
{
    const int single = for_sweep ? G_OPTION_FLAG_HIDDEN : 0;
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &show->format, "Show the tables in this format",
         "FORMAT"},
        {"table", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &show->table_lists,
         "Show only these tables, or all", "NAME,..."},
        {"top", 0, 0, G_OPTION_ARG_FILENAME, &show->top, "Show N rows of each table; 0 for all",
         "N"},
        {"annotate", 0, single, G_OPTION_ARG_NONE, &show->annotate,
         "Add the disassembly beside its source", NULL},
        {"report", 0, 0, G_OPTION_ARG_FILENAME, &show->report_path,
         "Write the tables to FILE; - is standard output", "FILE"},
        {"plot", 0, 0, G_OPTION_ARG_FILENAME, &show->plot_directory,
         "Draw charts into DIR with gnuplot", "DIR"},
        {"model", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &show->model_lists,
         "Estimate the cost with this hardware model, or compare several", "NAME|FILE"},
        {"clock", 0, single, G_OPTION_ARG_FILENAME, &show->clock,
         "With --model and --rate, size a design for a clock such as 200MHz", "HZ"},
        {"rate", 0, single, G_OPTION_ARG_FILENAME, &show->rate,
         "Size the design for N calls a second, such as 48k", "N"},
        {"units", 0, single, G_OPTION_ARG_FILENAME_ARRAY, &show->unit_lists,
         "Schedule the data path on these units, such as mul.f32=2", "UNIT=N,..."},
        {"ports", 0, single, G_OPTION_ARG_FILENAME_ARRAY, &show->port_lists,
         "Let these memories move N elements a cycle", "NAME=N,..."},
        {"explore", 0, single, G_OPTION_ARG_NONE, &show->explore,
         "Search units and ports for the best designs", NULL},
        {"cpu", 0, single, G_OPTION_ARG_FILENAME, &show->cpu,
         "Estimate cycles with llvm-mca for a CPU such as skylake or native", "NAME"},
        {0},
    };
    GOptionGroup *group = g_option_group_new("report", "Report options:", "", NULL, NULL);
    g_option_group_add_entries(group, entries);
    g_option_context_add_group(context, group);
}

void show_add_options(Show *show, GOptionContext *context)
{
    g_autofree char *formats = report_format_names(false);
    g_autofree char *tables = report_table_names();
    show_add_lists(context, formats, tables);
    show_add_entries(show, false, context);
}

GStrv show_split_tables(GStrv lists)
{
    g_autofree char *joined = g_strjoinv(",", lists);
    g_autofree char *lower = g_ascii_strdown(joined, -1);
    GStrv names = g_strsplit(*lower ? lower : " ", ",", -1);
    for (char **name = names; *name; name++)
        g_strstrip(*name);
    return names;
}

static void free_model(gpointer model)
{
    model_free(model);
}

static bool add_model(Show *show, const char *name, GError **error)
{
    GPtrArray *models = show->options.hardware.models;
    g_autoptr(Model) model = model_open(name, error);
    if (!model ||
        (model_path(model) && !output_check_distinct(show->report_path, name, "the model", error)))
        return false;
    for (uint32_t i = 0; i < models->len; i++) {
        Model *earlier = models->pdata[i];
        if (!g_str_equal(model_name(earlier), model_name(model)))
            continue;
        if (g_strcmp0(model_path(earlier), model_path(model)) == 0)
            return true;
        Model *from_file = model_path(model) ? model : earlier;
        model_rename(from_file, model_path(from_file));
    }
    g_ptr_array_add(models, g_steal_pointer(&model));
    return true;
}

static bool open_models(Show *show, GError **error)
{
    if (!show->model_lists)
        return true;
    show->options.hardware.models = g_ptr_array_new_with_free_func(free_model);
    for (char **list = show->model_lists; *list; list++) {
        /* A file's name may have a comma in it. */
        if (!**list || g_file_test(*list, G_FILE_TEST_EXISTS)) {
            if (!add_model(show, *list, error))
                return false;
            continue;
        }
        g_auto(GStrv) names = g_strsplit(*list, ",", -1);
        for (char **name = names; *name; name++)
            if (!add_model(show, g_strstrip(*name), error))
                return false;
    }
    return true;
}

static bool parse_limits(HardwareOptions *hardware, GStrv lists, bool are_memories, GError **error)
{
    if (lists && !hardware->limits)
        hardware->limits = named_limits_new();
    for (char **list = lists; list && *list; list++)
        if (!named_limits_parse(hardware->limits, *list, are_memories, error))
            return false;
    return true;
}

static bool parse_schedule(Show *show, GError **error)
{
    HardwareOptions *hardware = &show->options.hardware;
    hardware->explore = show->explore;
    if (!parse_limits(hardware, show->unit_lists, false, error) ||
        !parse_limits(hardware, show->port_lists, true, error))
        return false;
    const Model *model = show_model(show);
    if (!hardware_wants_schedule(hardware) || (model && !model_is_cpu(model)))
        return true;
    g_set_error(error, CLI_ERROR, 0, "%s needs %s, as in --model asic-45nm",
                show->unit_lists   ? "--units"
                : show->port_lists ? "--ports"
                                   : "--explore",
                model ? "an accelerator as the first model, and not a CPU" : "--model too");
    return false;
}

static bool parse_sizing(Show *show, GError **error)
{
    HardwareOptions *hardware = &show->options.hardware;
    if (!show->clock && !show->rate)
        return true;
    if (show->clock && !quantity_parse_frequency(show->clock, &hardware->clock_hz))
        g_set_error(error, CLI_ERROR, 0,
                    "--clock takes a frequency from 0.001 to 1e15 Hz, such as 200MHz, not '%s'",
                    show->clock);
    else if (show->rate && !quantity_parse_frequency(show->rate, &hardware->rate))
        g_set_error(error, CLI_ERROR, 0,
                    "--rate takes calls a second, from 0.001 to 1e15, such as 48k, not '%s'",
                    show->rate);
    else if (!show->clock || (!show->rate && !hardware_wants_schedule(hardware)) ||
             !hardware->models)
        g_set_error(error, CLI_ERROR, 0,
                    "sizing needs %s too, as in --model asic-45nm --clock 200MHz --rate 48k",
                    !show->clock  ? "--clock"
                    : !show->rate ? "--rate"
                                  : "--model");
    else
        return true;
    return false;
}

const Model *show_model(const Show *show)
{
    const GPtrArray *models = show->options.hardware.models;
    return models ? models->pdata[0] : NULL;
}

static int destination(const Show *show, int fd)
{
    if (!show->report_path)
        return fd;
    return strcmp(show->report_path, "-") == 0 ? STDOUT_FILENO : -1;
}

static const char *format_name(const Show *show)
{
    if (show->format)
        return show->format;
    return show->report_path && g_str_has_suffix(show->report_path, ".html") ? "html" : "text";
}

/* Refuses to send HTML to a terminal, so that a long run does not end in markup that scrolls
 * away. */
static bool check_destination(const Show *show, int fd, GError **error)
{
    if (!report_is_page(&show->options) || !isatty(destination(show, fd)))
        return true;
    g_set_error(error, CLI_ERROR, 0,
                "the page would go to the terminal; name a file for it, as in --report page.html");
    return false;
}

bool show_prepare(Show *show, int fd, GError **error)
{
    show->tables = show->table_lists ? show_split_tables(show->table_lists) : NULL;
    uint64_t top = UINT64_MAX;
    const ReportFormat *format = report_format_find(format_name(show), error);
    if (!format || !cli_parse_count("--top", show->top, 0, &top, error))
        return false;
    show->options = (ReportOptions){.format = format,
                                    .tables = (const char *const *)show->tables,
                                    .annotate = show->annotate,
                                    .top = (int64_t)top,
                                    .hardware.cpu_name = show->cpu};
    return (!show->tables || report_check_tables(show->options.tables, error)) &&
           check_destination(show, fd, error) && open_models(show, error) &&
           parse_schedule(show, error) && parse_sizing(show, error) &&
           (!show->cpu || cpu_check(show->cpu, error)) &&
           output_check_file(show->report_path, error) &&
           output_check_directory(show->plot_directory, error);
}

static void fit_terminal(ReportOptions *options, int fd)
{
    struct winsize size = {0};
    const bool is_terminal = ioctl(fd, TIOCGWINSZ, &size) == 0;
    const char *no_colour = g_getenv("NO_COLOR");
    options->colour =
        is_terminal && !(no_colour && *no_colour) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    options->width = size.ws_col ? size.ws_col : PLAIN_WIDTH;
    /* Someone who sends every row to a pipe or a file wants every name in full too. */
    if (!is_terminal && options->top == 0)
        options->width = 0;
}

void show_fit(Show *show, int fd)
{
    fit_terminal(&show->options, destination(show, fd));
}

bool show_write(const Show *show, const GString *text, int fd, GError **error)
{
    fd = destination(show, fd);
    const char *name = fd == STDOUT_FILENO ? "standard output" : "standard error";
    return fd < 0 ? output_write(show->report_path, text, error)
                  : output_write_fd(fd, name, text, error);
}

/* The JSON is written in spite of the warning: the run may have been long, and other tools can read
 * it. */
static void warn_of_size(uint64_t bytes)
{
    g_autoptr(GError) error = NULL;
    if (!profile_check_size(bytes, "this JSON", &error))
        cli_say("warning: %s", error->message);
}

typedef struct {
    OutputStream *stream;
    Gzip *gzip; /* This is NULL unless the file is compressed. */
    GString *piece;
    uint64_t bytes; /* This is the size of the JSON so far, before compression. */
    GError **error;
} SavedFile;

/* An empty piece ends the file. */
static bool save_piece(const char *data, size_t size, void *context)
{
    SavedFile *file = context;
    file->bytes += size;
    g_string_truncate(file->piece, 0);
    if (!file->gzip)
        g_string_append_len(file->piece, data, (gssize)size);
    else if (!gzip_convert(file->gzip, data, size, file->piece, file->error))
        return false;
    return output_stream_write(file->stream, file->piece, file->error);
}

bool show_save(const Profile *profile, const char *path, GError **error)
{
    g_autoptr(OutputStream) stream = output_stream_open(path, error);
    g_autoptr(Gzip) gzip = g_str_has_suffix(path, ".gz") ? gzip_new_compressor() : NULL;
    g_autoptr(GString) piece = g_string_new(NULL);
    SavedFile file = {stream, gzip, piece, .error = error};
    if (!stream || !profile_write_json(profile, save_piece, &file) || !save_piece("", 0, &file))
        return false;
    warn_of_size(file.bytes);
    return output_stream_sync(stream, error) && output_stream_finish(stream, error);
}

bool show_forgive_plot(GError **error)
{
    if (!g_error_matches(*error, PLOT_ERROR, PLOT_ERROR_NO_TERMINAL))
        return false;
    cli_say("%s", (*error)->message);
    g_clear_error(error);
    return true;
}

bool show_profile(Show *show, const Profile *profile, int fd, GError **error)
{
    if (!report_check_profile(&show->options, profile, error))
        return false;
    show_fit(show, fd);
    /* If the schedule or the estimate for --cpu fails, the rest of the report is still shown. */
    g_autoptr(GError) failure = NULL;
    g_autoptr(CpuEstimate) cpu = show->cpu ? cpu_estimate_new(profile, show->cpu, &failure) : NULL;
    ReportOptions options = show->options;
    options.hardware.cpu = cpu;
    options.hardware.cpu_name = cpu ? show->cpu : NULL;
    accelerators_prepare(&options.hardware, profile, failure ? NULL : &failure);
    G_GNUC_UNUSED g_autoptr(GPtrArray) accelerators = options.hardware.accelerators;
    g_autoptr(GString) text = g_string_new(NULL);
    report_render(profile, &options, text);
    if (report_wants_json(&options))
        warn_of_size(text->len);
    if (!show_write(show, text, fd, error))
        return false;
    if (failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    return !show->plot_directory ||
           (output_make_directory(show->plot_directory, error) &&
            (plot_profile(profile, &options.hardware, show->plot_directory, error) ||
             show_forgive_plot(error)));
}

void show_clear(Show *show)
{
    g_free(show->format);
    g_free(show->top);
    g_free(show->cpu);
    g_free(show->clock);
    g_free(show->rate);
    g_free(show->report_path);
    g_free(show->plot_directory);
    g_strfreev(show->table_lists);
    g_strfreev(show->tables);
    g_strfreev(show->model_lists);
    g_strfreev(show->unit_lists);
    g_strfreev(show->port_lists);
    g_clear_pointer(&show->options.hardware.limits, g_array_unref);
    g_clear_pointer(&show->options.hardware.models, g_ptr_array_unref);
}
