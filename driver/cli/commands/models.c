/* stepcount models [NAME] */
#include "driver/cli/commands/models.h"

#include <unistd.h>

#include "driver/cli/cli.h"
#include "driver/cli/output_file.h"
#include "reports/models/builtin.h"
#include "reports/models/model.h"
#include "reports/models/open.h"

static bool list_models(GString *out, GError **error)
{
    for (uint32_t i = 0; model_builtin_name(i); i++) {
        g_autoptr(Model) model = model_open(model_builtin_name(i), error);
        if (!model)
            return false;
        g_string_append_printf(out, "%-12s%s\n", model_name(model), model_description(model));
    }
    g_string_append(out, "\nUse one with --model NAME. To start your own: "
                         "stepcount models NAME > my.model\n");
    return true;
}

static bool print_model(GString *out, const char *name, GError **error)
{
    const char *text = model_builtin_text(name);
    if (text) {
        g_string_append(out, text);
        return true;
    }
    g_autofree char *names = model_builtin_names();
    g_set_error(error, CLI_ERROR, 0, "no built-in model '%s'; choose from %s", name, names);
    return false;
}

int models_command(int argc, char **argv, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new("[NAME]");
    g_option_context_set_summary(
        context, "Lists the built-in cost models, or prints one as a start for your own.");
    g_autofree char *names = model_builtin_names();
    cli_add_list(context, "Models", names);
    g_auto(GStrv) words = cli_parse(context, argv, error);
    if (!words)
        return STATUS_FAILURE;
    if (g_strv_length(words) > 1) {
        g_set_error(error, CLI_ERROR, 0, "models takes at most one name: stepcount models [NAME]");
        return STATUS_FAILURE;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    const bool has_text = words[0] ? print_model(text, words[0], error) : list_models(text, error);
    return has_text && output_write_fd(STDOUT_FILENO, "standard output", text, error)
               ? 0
               : STATUS_FAILURE;
}
