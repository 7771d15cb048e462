/* stepcount report PROFILE */
#include "driver/cli/commands/report.h"

#include <unistd.h>

#include "driver/cli/output_file.h"
#include "driver/cli/show_report.h"
#include "reports/narrowing/narrowing.h"
#include "reports/profile/json/read.h"

static Profile *narrow(const Show *show, const Profile *profile, const char *function,
                       const char *path, GError **error)
{
    g_autoptr(Profile) part =
        profile_narrow(profile, function, g_str_equal(path, "-") ? "standard input" : path, error);
    if (!part || report_check_recorded(&show->options, part->has, NULL))
        return g_steal_pointer(&part);
    g_set_error(error, CLI_ERROR, 0,
                "some of what you ask for is recorded for a whole run, not by function; run the "
                "program again with --func %s",
                function);
    return NULL;
}

int report_command(int argc, char **argv, GError **error)
{
    g_auto(Show) show = {0};
    g_autoptr(GOptionContext) context = g_option_context_new("PROFILE");
    g_option_context_set_summary(context, "Shows a profile that was saved with -o.\n"
                                          "A profile named - is read from standard input.");
    g_autofree char *function = NULL;
    const GOptionEntry entries[] = {
        {"func", 'f', 0, G_OPTION_ARG_FILENAME, &function,
         "Show only this function and what it calls", "NAME"},
        {0},
    };
    g_option_context_add_main_entries(context, entries, NULL);
    show_add_options(&show, context);
    g_auto(GStrv) words = cli_parse(context, argv, error);
    if (!words)
        return STATUS_FAILURE;
    if (g_strv_length(words) != 1) {
        g_set_error(error, CLI_ERROR, 0, "report takes one profile: stepcount report PROFILE");
        return STATUS_FAILURE;
    }
    const char *source = g_str_equal(words[0], "-") ? "/dev/stdin" : words[0];
    if (!show_prepare(&show, STDOUT_FILENO, error) ||
        !output_check_distinct(show.report_path, source, "the profile", error))
        return STATUS_FAILURE;
    g_autoptr(Profile) profile = profile_load(words[0], error);
    if (!profile || !report_check_recorded(&show.options, profile->has, error))
        return STATUS_FAILURE;
    g_autoptr(Profile) part = function ? narrow(&show, profile, function, words[0], error) : NULL;
    if (function && !part)
        return STATUS_FAILURE;
    return show_profile(&show, part ? part : profile, STDOUT_FILENO, error) ? 0 : STATUS_FAILURE;
}
