/* The versions of GDB and Capstone are shown because they decide what a run can count. */
#include "driver/cli/commands/version.h"

#include <string.h>

#include "driver/cli/output_file.h"
#include "driver/decode/decoder.h"
#include "mi/environment.h"
#include "reports/util/display.h"

/* By GNU's convention, the number follows the last space of the first line. */
static char *ask_version(const char *path)
{
    const char *argv[] = {path, "--version", NULL};
    g_auto(GStrv) environment = mi_environment_new();
    g_autofree char *output = NULL;
    if (!g_spawn_sync(NULL, (char **)argv, environment, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                      &output, NULL, NULL, NULL) ||
        !g_str_has_prefix(output, "GNU gdb "))
        return NULL;
    output[strcspn(output, "\n")] = '\0';
    return g_strdup(strrchr(output, ' ') + 1);
}

static char *describe_gdb(const char *gdb)
{
    g_autofree char *path = g_find_program_in_path(gdb);
    if (!path)
        return g_strdup_printf("not found as '%s'; install it (apt install gdb), or name one with "
                               "--gdb PATH",
                               gdb);
    g_autofree char *version = ask_version(path);
    return version ? g_strdup_printf("%s (%s)", version, path)
                   : g_strdup_printf("not working: %s gives no version of GDB", path);
}

bool version_print(const char *gdb, GError **error)
{
    g_autofree char *described = describe_gdb(gdb ? gdb : "gdb");
    g_autofree char *shown = display_clean(described);
    g_autofree char *capstone = decoder_library_version();
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "stepcount " STEPCOUNT_VERSION "\nGDB %s\nCapstone %s\n", shown,
                    capstone);
    return output_write("-", text, error);
}
