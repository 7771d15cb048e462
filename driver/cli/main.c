#include <locale.h>
#include <string.h>

#include "driver/cli/cli.h"

static int refuse_reserved(int argc, char **argv, GError **error)
{
    g_set_error(error, CLI_ERROR, 0,
                "this version has no '%s' subcommand; 'stepcount -- %s ...' traces the program of "
                "that name",
                argv[0], argv[0]);
    return STATUS_FAILURE;
}

static const struct {
    const char *name;
    int (*run)(int argc, char **argv, GError **error);
} subcommands[] = {
    {"report", report_command}, {"diff", refuse_reserved},   {"sweep", refuse_reserved},
    {"merge", refuse_reserved}, {"models", refuse_reserved},
};

static int dispatch(int argc, char **argv, GError **error)
{
    for (size_t i = 0; argc > 1 && i < G_N_ELEMENTS(subcommands); i++)
        if (strcmp(argv[1], subcommands[i].name) == 0)
            return subcommands[i].run(argc - 1, argv + 1, error);
    return run_command(argc, argv, error);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    g_set_prgname("stepcount");
    g_autoptr(GError) error = NULL;
    const int status = dispatch(argc, argv, &error);
    if (error)
        cli_say("%s", error->message);
    return status;
}
