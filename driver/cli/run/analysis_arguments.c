#include "driver/cli/run/analysis_arguments.h"

#include <string.h>

#include "driver/analysis/registry.h"

/* An option, and what the user gave for it. */
typedef struct {
    const AnalysisOption *option;
    const char *name;
    gboolean is_set;
    GStrv values;
} Declared;

static void free_declared(void *declared)
{
    g_strfreev(((Declared *)declared)->values);
    g_free(declared);
}

static void declare(GPtrArray *all, const AnalysisOption *option, GOptionGroup *group)
{
    Declared *declared = g_new(Declared, 1);
    *declared = (Declared){
        option, option->name ? option->name : profile_part(option->part)->option + strlen("--")};
    g_ptr_array_add(all, declared);
    const GOptionEntry entries[] = {
        {declared->name, 0, 0,
         option->placeholder ? G_OPTION_ARG_FILENAME_ARRAY : G_OPTION_ARG_NONE,
         option->placeholder ? (void *)&declared->values : &declared->is_set, option->help,
         option->placeholder},
        {0},
    };
    g_option_group_add_entries(group, entries);
}

void analyses_add_options(AnalysisArguments *arguments, bool for_sweep, GOptionContext *context)
{
    GOptionGroup *group = g_option_group_new("analyses", "Further analyses:", "", NULL, NULL);
    arguments->declared = g_ptr_array_new_with_free_func(free_declared);
    for (const Analysis *const *analysis = analysis_registry; *analysis; analysis++)
        for (const AnalysisOption *option = (*analysis)->options; option && option->help; option++)
            declare(arguments->declared, option, group);
    arguments->values = g_new0(OptionValues, arguments->declared->len + 1);
    const GOptionEntry entries[] = {
        {"all-analyses", 0, 0, G_OPTION_ARG_NONE, &arguments->all,
         "Turn on all the analyses but --ranges and --constant-time", NULL},
        {"trace", 0, for_sweep ? G_OPTION_FLAG_HIDDEN : 0, G_OPTION_ARG_FILENAME,
         &arguments->trace_path, "Write every access and branch to FILE, as CSV", "FILE"},
        {0},
    };
    g_option_group_add_entries(group, entries);
    g_option_context_add_group(context, group);
}

static bool check_addresses(const RecorderOptions *options, const char *name, GError **error)
{
    if (!options->parts[PART_ADDRESSES])
        g_set_error(error, CLI_ERROR, 0, "--%s needs the addresses that --counts-only leaves out",
                    name);
    return options->parts[PART_ADDRESSES];
}

static bool check_values(const Declared *declared, GError **error)
{
    for (char **value = declared->values; value && *value && declared->option->check; value++) {
        g_autofree char *fault = declared->option->check(*value);
        if (fault) {
            g_set_error(error, CLI_ERROR, 0, "--%s %s", declared->name, fault);
            return false;
        }
    }
    return true;
}

bool analyses_prepare(const AnalysisArguments *arguments, RecorderOptions *options, GError **error)
{
    const GPtrArray *all = arguments->declared;
    options->analyses = analysis_registry;
    options->values = arguments->values;
    for (uint32_t i = 0; i < all->len; i++) {
        const Declared *declared = all->pdata[i];
        options->parts[declared->option->part] |=
            declared->is_set || declared->values || (arguments->all && declared->option->is_in_all);
        arguments->values[i] =
            (OptionValues){declared->name, (const char *const *)declared->values};
    }
    for (uint32_t i = 0; i < all->len; i++) {
        const Declared *declared = all->pdata[i];
        const AnalysisOption *option = declared->option;
        if (!options->parts[option->part])
            continue;
        if ((option->needs_addresses && !check_addresses(options, declared->name, error)) ||
            !check_values(declared, error))
            return false;
        options->parts[option->implies] = true;
    }
    /* The trace names the data object of each access. */
    options->parts[PART_OBJECTS] |= arguments->trace_path != NULL;
    return !arguments->trace_path || check_addresses(options, "trace", error);
}

void analyses_clear(AnalysisArguments *arguments)
{
    g_clear_pointer(&arguments->declared, g_ptr_array_unref);
    g_free(arguments->values);
    g_free(arguments->trace_path);
}
