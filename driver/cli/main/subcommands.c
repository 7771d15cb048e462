#include "driver/cli/main/subcommands.h"

#include "driver/cli/cli.h"
#include "driver/cli/commands/diff.h"
#include "driver/cli/commands/merge.h"
#include "driver/cli/commands/models.h"
#include "driver/cli/commands/report.h"
#include "driver/cli/help.h"
#include "driver/cli/run/run.h"
#include "driver/cli/sweep/sweep.h"

// clang-format off
static const Command tracing = {NULL, run_command, NULL, {
    {"List the functions that can be counted", "--list ./matmul"},
    {"Count a function, and all that it calls", "--func matmul ./matmul"},
    {"Save a run for 'stepcount report', and draw charts",
     "--func 'mat*' -o run.json --plot charts ./matmul 16"},
    {"Find hot struct fields and cache misses", "--func simulate --fields --cache ./particles"},
    {"Estimate what a function would cost in hardware", "--func fir --dataflow --model asic-45nm ./fir"},
}};

static const Command subcommands[] = {
    {"report", report_command, "Show a saved profile", {
        {"Save a run", "--func matmul -o run.json ./matmul"},
        {"Show its disassembly beside its source", "report run.json --annotate"},
        {"Write one table as CSV, for a spreadsheet", "report run.json --table opcodes --format csv"},
        {"Compare two kinds of hardware, with charts",
         "report run.json --model asic-45nm,asic-7nm --plot charts"},
    }},
    {"diff", diff_command, "Compare two profiles or functions, and optionally fail on a change", {
        {"Save two runs", "--func matmul -o old.json ./matmul 12"},
        {NULL, "--func matmul -o new.json ./matmul 8"},
        {"Show what changed, and why", "diff old.json new.json"},
        {"Exit with 1 if the instructions grew by more than 2%", "diff old.json new.json --fail-if 'instructions>2%'"},
    }},
    {"sweep", sweep_command, "Fit how counts grow with a parameter, and extrapolate", {
        {"Predict the counts for a size that is too large to trace",
         "sweep --param n=4,8,16,32 --predict 4096 --func matmul -- ./matmul {n}"},
        {"Vary the cache, two runs at a time",
         "sweep --param k=1..8*2 -j 2 --d1 {k}K,4,64 --func matmul -- ./matmul 16"},
    }},
    {"merge", merge_command, "Sum the profiles of several runs", {
        {"Save two runs", "--func fir -o short.json ./fir 16"},
        {NULL, "--func fir -o long.json ./fir 64"},
        {"Show their sum", "merge short.json long.json"},
        {"Save their sum", "merge short.json long.json -o total.json"},
    }},
    {"models", models_command, "List the built-in cost models, or print one", {
        {"List the built-in models", "models"},
        {"Copy a model to edit, and use the copy", "models asic-45nm > my.model"},
        {NULL, "--func fir --model my.model ./fir"},
    }},
};
// clang-format on

static const Command *find_command(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(subcommands); i++)
        if (g_strcmp0(name, subcommands[i].name) == 0)
            return &subcommands[i];
    return &tracing;
}

static int start(const Command *command, int argc, char **argv, GError **error)
{
    help_set_commands(command, subcommands, G_N_ELEMENTS(subcommands));
    return command->run(argc, argv, error);
}

/* stepcount help [SUBCOMMAND] */
static int help_command(char **argv, GError **error)
{
    const char *topic = argv[1];
    const Command *command = find_command(topic);
    if (command != &tracing || !topic || *topic == '-' || g_str_equal(topic, "help"))
        return start(command, 2, (char *[]){argv[0], (char[]){"--help"}, NULL}, error);
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(subcommands); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", subcommands[i].name);
    g_set_error(error, CLI_ERROR, 0, "no subcommand '%s'; the subcommands are %s", topic,
                names->str);
    return STATUS_FAILURE;
}

int subcommands_dispatch(int argc, char **argv, GError **error)
{
    const char *name = argc > 1 ? argv[1] : NULL;
    if (g_strcmp0(name, "help") == 0)
        return help_command(argv + 1, error);
    const Command *command = find_command(name);
    const int skipped = command != &tracing;
    return start(command, argc - skipped, argv + skipped, error);
}
