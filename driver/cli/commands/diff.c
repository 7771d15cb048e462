/* stepcount diff OLD NEW */
#include "driver/cli/commands/diff.h"

#include <unistd.h>

#include "driver/cli/output_file.h"
#include "driver/cli/show_report.h"
#include "reports/charts/plot.h"
#include "reports/diff/build.h"
#include "reports/diff/chart.h"
#include "reports/diff/render.h"
#include "reports/profile/json/read.h"

typedef struct {
    Show show;
    GStrv paths, functions, conditions, tables;
    gboolean self;
    GPtrArray *parsed_conditions; /* The parsed conditions of --fail-if, each a DiffCondition. */
} Request;

static void request_clear(Request *request)
{
    show_clear(&request->show);
    g_strfreev(request->paths);
    g_strfreev(request->functions);
    g_strfreev(request->conditions);
    g_strfreev(request->tables);
    g_ptr_array_unref(request->parsed_conditions);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

/* A diff has only those report options that mean something for it. */
static GStrv parse_options(Request *request, char **argv, GError **error)
{
    const GOptionArg text = G_OPTION_ARG_FILENAME, list = G_OPTION_ARG_FILENAME_ARRAY;
    Show *show = &request->show;
    const GOptionEntry entries[] = {
        {"func", 'f', 0, list, &request->functions,
         "Compare this function; given twice, it names the old and the new", "NAME"},
        {"self", 0, 0, G_OPTION_ARG_NONE, &request->self,
         "Leave out what the functions of --func call"},
        {"fail-if", 0, 0, list, &request->conditions,
         "Exit with 1 if the change meets a condition such as 'instructions>2%'", "CONDITION"},
        {"model", 0, 0, list, &show->model_lists, "Compare the costs with this hardware model",
         "NAME|FILE"},
        {"cpu", 0, 0, text, &show->cpu, "Compare the cycles on this processor, with llvm-mca",
         "NAME"},
        {"format", 0, 0, text, &show->format, "Show the tables in this format", "FORMAT"},
        {"table", 0, 0, list, &request->tables, "Show only these tables, or all", "NAME,..."},
        {"top", 0, 0, text, &show->top, "Show N rows of each table; 0 for all", "N"},
        {"report", 0, 0, text, &show->report_path, "Write the tables to FILE", "FILE"},
        {"plot", 0, 0, text, &show->plot_directory, "Draw a chart into DIR with gnuplot", "DIR"},
        {0},
    };
    g_autofree char *formats = report_format_names(true);
    g_autofree char *tables = diff_table_names();
    g_autoptr(GOptionContext) context = g_option_context_new("OLD [NEW]");
    g_option_context_set_summary(context,
                                 "Compares two profiles, one function in both, or two functions.\n"
                                 "A profile named - is read from standard input.");
    show_add_lists(context, formats, tables);
    g_option_context_add_main_entries(context, entries, NULL);
    return cli_parse(context, argv, error);
}

static const char *find_misuse(const Request *request)
{
    const uint32_t paths = g_strv_length(request->paths);
    const uint32_t functions = request->functions ? g_strv_length(request->functions) : 0;
    const GPtrArray *models = request->show.options.hardware.models;
    if (functions > SIDES || (paths != SIDES && (paths != 1 || functions != SIDES)))
        return "diff takes two things to compare: OLD NEW, OLD NEW --func NAME, or PROFILE --func "
               "OLD --func "
               "NEW";
    if (paths == SIDES && g_str_equal(request->paths[OLD], "-") &&
        g_str_equal(request->paths[NEW], "-"))
        return "standard input can hold only one profile; give '-' only once";
    if (request->self && functions == 0)
        return "--self needs --func, to say whose callees to leave out";
    if (models && models->len > 1)
        return "diff takes one --model; 'stepcount report' compares several";
    return NULL;
}

static void split_tables(Request *request)
{
    g_auto(GStrv) lists = request->tables;
    request->tables = show_split_tables(lists);
    request->show.options.tables = (const char *const *)request->tables;
}

static bool prepare(Request *request, GError **error)
{
    if (!show_prepare(&request->show, STDOUT_FILENO, error) ||
        !report_check_general(&request->show.options, "diff", error))
        return false;
    for (char **text = request->conditions; text && *text; text++) {
        DiffCondition *condition = diff_condition_parse(*text, error);
        if (!condition)
            return false;
        g_ptr_array_add(request->parsed_conditions, condition);
    }
    const char *misuse = find_misuse(request);
    if (misuse) {
        g_set_error_literal(error, CLI_ERROR, 0, misuse);
        return false;
    }
    for (char **path = request->paths; *path; path++)
        if (!output_check_distinct(request->show.report_path,
                                   g_str_equal(*path, "-") ? "/dev/stdin" : *path, "a profile",
                                   error))
            return false;
    if (request->tables)
        split_tables(request);
    return diff_check_tables(request->show.options.tables, NULL, error);
}

static bool show_diff(Request *request, const Diff *diff, GError **error)
{
    Show *show = &request->show;
    show_fit(show, STDOUT_FILENO);
    g_autoptr(GString) text = g_string_new(NULL);
    diff_render(diff, request->parsed_conditions, &show->options, text);
    if (!show_write(show, text, STDOUT_FILENO, error))
        return false;
    const char *directory = show->plot_directory;
    return !directory ||
           (output_make_directory(directory, error) &&
            (plot_chart("diff", diff_chart, diff, directory, error) || show_forgive_plot(error)));
}

static int compare(Request *request, const Profile *old, const Profile *new, GError **error)
{
    DiffInput inputs[SIDES] = {{old}, {new}};
    char **functions = request->functions;
    for (int s = OLD; s < SIDES; s++) {
        const char *path = request->paths[request->paths[s] ? s : OLD];
        inputs[s].name = g_strcmp0(path, "-") == 0 ? "standard input" : path;
        inputs[s].function = functions ? functions[functions[s] ? s : OLD] : NULL;
    }
    g_autoptr(Diff) diff = diff_new(inputs, request->self, show_model(&request->show), error);
    const char *cpu = request->show.cpu;
    if (!diff || (cpu && !diff_add_cpu(diff, cpu, error)) ||
        !diff_check_tables(request->show.options.tables, diff, error))
        return STATUS_FAILURE;
    for (uint32_t i = 0; i < request->parsed_conditions->len; i++)
        if (!diff_condition_judge(request->parsed_conditions->pdata[i], diff, error))
            return STATUS_FAILURE;
    const bool is_shown = show_diff(request, diff, error);
    int status = 0;
    for (uint32_t i = 0; i < request->parsed_conditions->len; i++) {
        const DiffCondition *condition = request->parsed_conditions->pdata[i];
        if (condition->names_absent_opcode)
            cli_say("'%s': neither run has that opcode; --table opcodes shows how they are spelt",
                    condition->text);
        if (!condition->holds)
            continue;
        g_autofree char *change = diff_describe(&condition->row, "");
        cli_say("limit '%s' exceeded: %s went from %s", condition->text, condition->row.name,
                change);
        status = STATUS_CHECK_FAILED;
    }
    return is_shown ? status : STATUS_FAILURE;
}

int diff_command(int argc, char **argv, GError **error)
{
    g_auto(Request) request = {
        .parsed_conditions = g_ptr_array_new_with_free_func((GDestroyNotify)diff_condition_free)};
    request.paths = parse_options(&request, argv, error);
    if (!request.paths || !prepare(&request, error))
        return STATUS_FAILURE;
    const char *second = request.paths[NEW];
    g_autoptr(Profile) old = profile_load(request.paths[OLD], error);
    if (!old)
        return STATUS_FAILURE;
    g_autoptr(Profile) new = second ? profile_load(second, error) : NULL;
    if (second && !new)
        return STATUS_FAILURE;
    return compare(&request, old, new ? new : old, error);
}
