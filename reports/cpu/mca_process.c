#include "reports/cpu/mca_process.h"

#include <gio/gio.h>
#include <sys/resource.h>

#include "reports/util/tool_environment.h"

void mca_result_clear(McaResult *result)
{
    json_decref(result->json);
    g_free(result->complaint);
}

/* llvm-mca aborts if a RISC-V processor is not as wide as the target. */
static void forbid_core_file(gpointer unused)
{
    (void)unused;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
}

bool mca_run(const McaTarget *target, const char *cpu, const char *code, McaResult *result,
             GError **error)
{
    g_autofree char *lower = g_ascii_strdown(cpu, -1);
    g_autofree char *processor = g_strconcat("-mcpu=", lower, NULL);
    g_autofree char *triple = g_strconcat("-mtriple=", target->triple, NULL);
    /* Rocket can be built with any extensions, and LLVM gives it none. */
    const char *extensions = g_str_has_prefix(lower, "rocket") ? "-mattr=+m,+a,+f,+d,+c" : NULL;
    g_auto(GStrv) environment = environment_for_tools();
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE |
                                  G_SUBPROCESS_FLAGS_STDERR_PIPE);
    g_subprocess_launcher_set_environ(launcher, environment);
    g_subprocess_launcher_set_child_setup(launcher, forbid_core_file, NULL, NULL);
    g_autoptr(GSubprocess) process =
        g_subprocess_launcher_spawn(launcher, error, "llvm-mca", triple, processor, "--json",
                                    "--resource-pressure=false", extensions, NULL);
    g_autofree char *text = g_strconcat(target->preamble, code, NULL);
    g_autofree char *output = NULL;
    if (!process ||
        !g_subprocess_communicate_utf8(process, text, NULL, &output, &result->complaint, error)) {
        g_prefix_error(error, "--cpu needs llvm-mca 13 or later (Debian: llvm): ");
        return false;
    }
    /* llvm-mca numbers the units of a group, such as those of Zen 3, with raw bytes from 0, so its
     * JSON may contain NULs. */
    result->json =
        g_subprocess_get_successful(process) ? json_loads(output, JSON_ALLOW_NUL, NULL) : NULL;
    return true;
}
