/* stepcount sweep --param NAME=VALUES [options] PROGRAM [ARG...] */
#include "driver/cli/sweep/sweep.h"

#include <string.h>
#include <unistd.h>

#include "driver/cli/output_file.h"
#include "driver/cli/run/arguments.h"
#include "driver/cli/show_report.h"
#include "driver/cli/sweep/jobs.h"
#include "driver/cli/sweep/parameter_values.h"
#include "driver/gdb/linux/executable.h"
#include "reports/sweep/chart.h"
#include "reports/sweep/render.h"

enum { STATUS_POINT_FAILED = 1 };

typedef struct {
    GStrv parameters, predictions;
    char *jobs;
    Arguments run;
    Show show;
    GStrv tables;
    SweepPlan plan;
} Request;

static void clear_request(Request *request)
{
    g_strfreev(request->parameters);
    g_strfreev(request->predictions);
    g_free(request->jobs);
    arguments_clear(&request->run);
    show_clear(&request->show);
    g_strfreev(request->tables);
    g_strfreev(request->plan.options);
    g_strfreev(request->plan.command);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, clear_request)

/* Returns a parser for the options that are not handed on to the runs. -o is one of those too, but
 * is declared with the recording options. */
static GOptionContext *own_options(Request *into)
{
    const GOptionEntry entries[] = {
        {"param", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &into->parameters,
         "Put these values for {NAME}: n=8,16,32, n=8..64+8 or n=8..1024*2", "NAME=VALUES"},
        {"predict", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &into->predictions,
         "Extrapolate the counts to these values", "N,..."},
        {"jobs", 'j', 0, G_OPTION_ARG_FILENAME, &into->jobs, "Run N values at a time (default 1)",
         "N"},
        {0},
    };
    GOptionContext *context = g_option_context_new("--param NAME=VALUES [--] PROGRAM [ARG...]");
    g_option_context_add_main_entries(context, entries, NULL);
    show_add_entries(&into->show, true, context);
    return context;
}

/* Returns the options to hand on to the runs: the first `count` words, without the sweep's own. */
static GStrv recording_options(char **words, uint32_t count, GError **error)
{
    g_auto(Request) ignored = {0};
    g_autoptr(GOptionContext) context = own_options(&ignored);
    const GOptionEntry output[] = {{"output", 'o', 0, G_OPTION_ARG_FILENAME, &ignored.run.output},
                                   {0}};
    g_option_context_add_main_entries(context, output, NULL);
    g_option_context_set_ignore_unknown_options(context, TRUE);
    g_autofree char **options = g_new0(char *, count + 1);
    memcpy(options, words, (count - g_str_equal(words[count - 1], "--")) * sizeof *words);
    return cli_parse(context, options, error);
}

static bool parse(Request *into, int argc, char **argv, GError **error)
{
    g_autoptr(GOptionContext) context = own_options(into);
    g_option_context_set_summary(
        context, "Runs a program once for each value of a parameter, tabulates the counts, and\n"
                 "fits their growth. The tables go to standard output.");
    g_autofree char *formats = report_format_names(true);
    g_autofree char *names = g_strjoinv(", ", (char **)sweep_table_names);
    g_autofree char *tables = g_strconcat(names, ", all", NULL);
    show_add_lists(context, formats, tables);
    g_option_context_set_strict_posix(context, TRUE);
    arguments_add_options(&into->run, true, context);

    /* GLib does not understand -j4, so that is rewritten in a copy. The program's own words are
     * later taken from `argv`, unchanged. */
    g_auto(GStrv) words = g_strdupv(argv);
    for (int i = 1; i < argc; i++) {
        if (g_regex_match_simple("^-j\\d+$", argv[i], G_REGEX_RAW, 0)) {
            g_free(words[i]);
            words[i] = g_strconcat("--jobs=", argv[i] + 2, NULL);
        }
    }
    g_auto(GStrv) rest = cli_parse(context, words, error);
    if (!rest)
        return false;
    cli_mention_late_option(context, argv, rest);
    const uint32_t start = (uint32_t)argc - g_strv_length(rest);
    into->plan.command = g_strdupv(argv + start);
    into->plan.options = recording_options(words, start, error);
    into->plan.directory = into->run.output;
    into->plan.kills = into->run.kill;
    return into->plan.options;
}

static const char *find_refusal(const Request *request)
{
    const Arguments *run = &request->run;
    if (run->list || run->complete || run->version)
        return "--complete, --list and --version run nothing; use them without 'sweep'";
    if (run->pid)
        return "a sweep starts the program for each value; leave out --pid";
    if (run->remote)
        return "a sweep starts the program once for each point, which is not possible with "
               "--remote";
    if (run->analyses.trace_path || run->allocations_csv)
        return "--trace and --allocations-csv write the rows of one run; use them without 'sweep'";
    if (request->show.annotate)
        return "--annotate shows one profile; keep each run's profile with -o DIR, and use "
               "'stepcount "
               "report'";
    if (request->show.cpu || request->show.clock || request->show.rate)
        return "--cpu, --clock and --rate are for one profile; keep each run's profile with -o "
               "DIR, and "
               "use 'stepcount report'";
    if (request->show.unit_lists || request->show.port_lists || request->show.explore)
        return "--units, --ports and --explore are for one profile; keep each run's profile with "
               "-o DIR, and use 'stepcount report'";
    if (!request->parameters || !request->plan.command[0])
        return "a sweep takes a parameter and a program: stepcount sweep --param n=8,16,32 "
               "--func NAME -- ./app {n}";
    if (request->parameters[1])
        return "a sweep varies only one --param; run a separate sweep for each value of the other";
    if (g_strcmp0(run->output, "-") == 0)
        return "a sweep's -o is a folder for the profiles; --format json prints the results";
    return NULL;
}

static bool is_mentioned(const Sweep *sweep, char *const *words)
{
    while (*words && !sweep_values_mentioned(sweep, *words))
        words++;
    return *words;
}

static bool check_values(const Request *request, const Sweep *sweep, GError **error)
{
    const Show *show = &request->show;
    const char *name = sweep->parameter;
    if (sweep_values_mentioned(sweep, request->run.output) ||
        sweep_values_mentioned(sweep, show->report_path) ||
        sweep_values_mentioned(sweep, show->plot_directory))
        g_set_error(error, CLI_ERROR, 0,
                    "-o, --report and --plot are for the whole sweep, and take no {%s}", name);
    else if (!is_mentioned(sweep, request->plan.command) &&
             !is_mentioned(sweep, request->plan.options))
        g_set_error(error, CLI_ERROR, 0,
                    "every point would be the same run; put {%s} where its value goes, as in "
                    "'./app {%s}'",
                    name, name);
    else if (!sweep->numeric && (request->predictions || show->plot_directory))
        g_set_error(error, CLI_ERROR, 0,
                    "--predict and --plot need values of %s that are whole numbers, 0 or more; a "
                    "unit can follow in the command, as in {%s}K",
                    name, name);
    return !*error;
}

/* Checks a point's options as its run will, so that a mistake shows before any run has started. */
static bool check_point(const Request *request, const Sweep *sweep, uint32_t point, GError **error)
{
    g_auto(Arguments) arguments = {0};
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    arguments_add_options(&arguments, true, context);
    g_auto(GStrv) options = sweep_values_fill(sweep, point, request->plan.options);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "stepcount");
    g_strv_builder_addv(builder, (const char **)options);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_auto(GStrv) rest = cli_parse(context, words, error);
    RecordOptions unused;
    if (!rest || !arguments_prepare(&arguments, &unused, error))
        return false;

    const char *report = request->show.report_path, *directory = request->plan.directory;
    g_auto(GStrv) command = sweep_values_fill(sweep, point, request->plan.command);
    g_autofree char *program = executable_find_path(command[0], NULL);
    g_autofree char *kept = directory ? sweep_jobs_path(sweep, point, directory) : NULL;
    return output_check_distinct(report, program, "the program", error) &&
           output_check_distinct(report, kept, "a point's profile", error);
}

/* A sweep has tables of its own, so Show must not see their names. */
static bool prepare_show(Request *request, GError **error)
{
    Show *show = &request->show;
    g_auto(GStrv) lists = g_steal_pointer(&show->table_lists);
    if (!show_prepare(show, STDOUT_FILENO, error) ||
        !report_check_general(&show->options, "sweep", error) ||
        !output_check_directory(request->plan.directory, error) ||
        !output_check_distinct(show->report_path, request->plan.directory,
                               "the folder for profiles", error) ||
        !output_check_distinct(show->report_path, show->plot_directory, "the folder for charts",
                               error))
        return false;
    if (!lists)
        return true;
    request->tables = show_split_tables(lists);
    show->options.tables = (const char *const *)request->tables;
    for (char **name = request->tables; *name; name++) {
        if (!g_strv_contains(sweep_table_names, *name) && !g_str_equal(*name, "all")) {
            g_set_error(error, CLI_ERROR, 0,
                        "a sweep has no table '%s'; it has points, fits and predictions", *name);
            return false;
        }
    }
    return true;
}

static void describe(Sweep *sweep, const Request *request)
{
    const Arguments *run = &request->run;
    g_autofree char *command = g_strjoinv(" ", request->plan.command);
    g_autofree char *functions = run->functions ? g_strjoinv(", ", run->functions) : NULL;
    sweep->subject = functions ? g_strconcat(functions, " in ", command, NULL) : g_strdup(command);
    if (run->calls) {
        g_autofree char *note = g_strdup_printf("counting stops at --calls %s", run->calls);
        sweep_note(sweep, note);
    }
}

static Sweep *prepare(Request *request, GError **error)
{
    const char *refusal = find_refusal(request);
    if (refusal) {
        g_set_error_literal(error, CLI_ERROR, 0, refusal);
        return NULL;
    }
    uint64_t jobs = 1;
    g_autoptr(Sweep) sweep =
        sweep_values_parse(request->parameters[0], request->predictions, error);
    if (!sweep || !check_values(request, sweep, error) ||
        !cli_parse_count("--jobs", request->jobs, 1, &jobs, error) || !prepare_show(request, error))
        return NULL;
    sweep->model = show_model(&request->show);
    if (sweep->model && request->show.options.hardware.models->len > 1) {
        g_set_error(error, CLI_ERROR, 0, "a sweep takes one --model");
        return NULL;
    }
    request->plan.jobs = (uint32_t)MIN(jobs, sweep->points->len);
    for (uint32_t i = 0; i < sweep->points->len; i++)
        if (!check_point(request, sweep, i, error))
            return NULL;
    describe(sweep, request);
    return g_steal_pointer(&sweep);
}

/* Each output is tried even if another fails, so that a long sweep is not lost. */
static bool deliver(const Sweep *sweep, Show *show)
{
    g_autoptr(GError) write_error = NULL;
    g_autoptr(GError) plot_error = NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    show_fit(show, STDOUT_FILENO);
    sweep_render(sweep, &show->options, text);
    if (!show_write(show, text, STDOUT_FILENO, &write_error))
        cli_say("%s", write_error->message);
    const char *charts = show->plot_directory;
    if (charts &&
        !(output_make_directory(charts, &plot_error) && sweep_plot(sweep, charts, &plot_error)) &&
        !show_forgive_plot(&plot_error))
        cli_say("%s", plot_error->message);
    return !write_error && !plot_error;
}

/* Says on standard error that points failed, since the tables may have gone to a file or a pipe. */
static void mention_failures(const Sweep *sweep)
{
    const SweepPoint *first = sweep_point(sweep, 0);
    while (!first->failure)
        first++;
    cli_say("no counts for %u of %u points; %s=%s: %s", sweep_failures(sweep), sweep->points->len,
            sweep->parameter, first->value, first->failure);
}

int sweep_command(int argc, char **argv, GError **error)
{
    g_auto(Request) request = {0};
    g_autoptr(Sweep) sweep = parse(&request, argc, argv, error) ? prepare(&request, error) : NULL;
    const int interrupt = sweep ? sweep_jobs_run(sweep, &request.plan, error) : -1;
    if (interrupt < 0)
        return STATUS_FAILURE;
    sweep_fit(sweep);
    const bool delivered = deliver(sweep, &request.show);
    if (sweep_failures(sweep))
        mention_failures(sweep);
    if (!delivered || *error)
        return STATUS_FAILURE;
    return interrupt ? 128 + interrupt : sweep_failures(sweep) ? STATUS_POINT_FAILED : 0;
}
