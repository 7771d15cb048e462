/* stepcount merge PROFILE... -o OUT */
#include "driver/cli/commands/merge.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "driver/cli/output_file.h"
#include "driver/cli/show_report.h"
#include "reports/profile/json/read.h"
#include "reports/profile/merge/running_sum.h"

/* Returns a key that is equal for all names of one regular file, or NULL if `path` names none. */
static char *identify(const char *path)
{
    struct stat status;
    if (!path || g_str_equal(path, "-") || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    return g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

/* Checks the profiles to merge, and sets `replaces_input` if `output` is one of them. */
static bool check_inputs(char **paths, const char *output, const Show *show, bool *replaces_input,
                         GError **error)
{
    if (!*paths) {
        g_set_error(error, CLI_ERROR, 0, "merge takes profiles: stepcount merge PROFILE... -o OUT");
        return false;
    }
    g_autofree char *target = identify(output);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (; *paths; paths++) {
        const bool is_input = g_str_equal(*paths, "-");
        if (!output_check_distinct(show->report_path, is_input ? "/dev/stdin" : *paths,
                                   "a profile to merge", error))
            return false;
        char *identity = is_input ? g_strdup("-") : identify(*paths);
        *replaces_input |= target && g_strcmp0(identity, target) == 0;
        if (!identity || g_hash_table_add(seen, identity))
            continue;
        if (is_input) {
            g_set_error(error, CLI_ERROR, 0,
                        "standard input can hold only one profile; give '-' only once");
            return false;
        }
        cli_say("%s is given more than once, and is added each time", *paths);
    }
    return true;
}

static Profile *sum_files(char **paths, uint64_t allocation_rows, GError **error)
{
    g_autoptr(MergeRuns) runs =
        merge_runs_new(allocation_rows ? (uint32_t)MIN(allocation_rows, UINT32_MAX) : UINT32_MAX);
    for (; *paths; paths++) {
        Profile *profile = profile_load(*paths, error);
        const char *name = g_str_equal(*paths, "-") ? "standard input" : *paths;
        if (!profile || !merge_runs_add(runs, profile, name, error))
            return NULL;
    }
    g_autoptr(GPtrArray) warnings = g_ptr_array_new();
    Profile *sum = merge_runs_finish(runs, warnings, error);
    for (uint32_t i = 0; i < warnings->len; i++)
        cli_say("%s", (const char *)warnings->pdata[i]);
    if (sum && !sum->complete)
        cli_say("the sum is incomplete, because of %s", sum->incomplete_reason);
    return sum;
}

/* `replaced` is the input profile that writing `output` overwrites, or NULL. */
static bool save(const Profile *sum, const Profile *replaced, const char *output, GError **error)
{
    const char *lost = replaced ? merge_runs_lost_part(replaced, sum) : NULL;
    if (lost) {
        g_set_error(error, CLI_ERROR, 0,
                    "will not write %s: it would lose its %s; give -o another name", output, lost);
        return false;
    }
    if (!show_save(sum, output, error))
        return false;
    if (replaced)
        cli_say("%s was also an input: it now holds its earlier counts plus the others", output);
    return true;
}

static bool merge(char **paths, const char *output, const char *row_limit, Show *show,
                  GError **error)
{
    bool replaces_input = false;
    const bool is_piped = g_strcmp0(output, "-") == 0;
    const int fd = is_piped ? STDERR_FILENO : STDOUT_FILENO;
    if (!show_prepare(show, fd, error) ||
        !check_inputs(paths, output, show, &replaces_input, error) ||
        !output_check_file(output, error) ||
        !output_check_distinct(output, show_model(show) ? model_path(show_model(show)) : NULL,
                               "the model", error) ||
        !output_check_distinct(show->report_path, output, "the sum", error))
        return false;
    if (is_piped && g_strcmp0(show->report_path, "-") == 0) {
        g_set_error(error, CLI_ERROR, 0, "-o and --report cannot both be standard output");
        return false;
    }
    g_autoptr(Profile) replaced = replaces_input ? profile_load(output, error) : NULL;
    uint64_t rows = MAX(DEFAULT_ALLOCATION_ROWS, replaced ? replaced->heap.allocations->len : 0);
    if ((replaces_input && !replaced) ||
        !cli_parse_count("--allocation-rows", row_limit, 0, &rows, error))
        return false;
    g_autoptr(Profile) sum = sum_files(paths, rows, error);
    if (!sum || !report_check_recorded(&show->options, sum->has, error) ||
        (output && !save(sum, replaced, output, error)))
        return false;
    const bool is_shown = !output || show->format || show->top || show->table_lists ||
                          show->annotate || show->model_lists || show->cpu || show->report_path ||
                          show->plot_directory;
    return !is_shown || show_profile(show, sum, fd, error);
}

int merge_command(int argc, char **argv, GError **error)
{
    g_auto(Show) show = {0};
    g_autofree char *output = NULL;
    g_autofree char *row_limit = NULL;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Save the sum to FILE; - is standard output", "FILE"},
        {"allocation-rows", 0, 0, G_OPTION_ARG_FILENAME, &row_limit,
         "Keep the N most accessed heap blocks (default 10,000; 0 for all)", "N"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("PROFILE...");
    g_option_context_set_summary(
        context, "Sums profiles, and shows the sum. With -o, it is shown only if a report option\n"
                 "asks for it. A profile named - is read from standard input.");
    g_option_context_add_main_entries(context, entries, NULL);
    show_add_options(&show, context);
    g_auto(GStrv) words = cli_parse(context, argv, error);
    return words && merge(words, output, row_limit, &show, error) ? 0 : STATUS_FAILURE;
}
