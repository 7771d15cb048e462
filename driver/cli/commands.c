#include "driver/cli/commands.h"

#include <string.h>

#include "reports/util/display.h"

enum { MAX_EXAMPLES = 6, PROSE_WIDTH = 88 };

typedef struct {
    const char *name;
    int (*run)(int argc, char **argv, GError **error);
    const char *purpose;
    /* The tests run these in order, on the programs in examples/. */
    struct {
        const char *aim, *words;
    } examples[MAX_EXAMPLES];
} Command;

// clang-format off
static const Command tracing = {NULL, run_command, NULL, {
    {"Which functions are there?", "--list ./matmul"},
    {"Count one, and all that it calls", "--func matmul ./matmul"},
    {"Save a run for 'stepcount report', and draw charts",
     "--func 'mat*' -o run.json --plot charts ./matmul 16"},
    {"Find hot struct fields and cache misses", "--func simulate --fields --cache ./particles"},
    {"Estimate what it would cost in hardware", "--func fir --dataflow --model asic-45nm ./fir"},
}};

static const Command subcommands[] = {
    {"report", report_command, "Show a saved profile", {
        {"Save a run", "--func matmul -o run.json ./matmul"},
        {"Show its disassembly beside its source", "report run.json --annotate"},
        {"One table, for a spreadsheet", "report run.json --table opcodes --format csv"},
        {"Compare two kinds of hardware, with charts",
         "report run.json --model asic-45nm,asic-7nm --plot charts"},
    }},
    {"diff", diff_command, "Compare two profiles or functions, or hold a build to a budget", {
        {"Save two runs", "--func matmul -o old.json ./matmul 12"},
        {NULL, "--func matmul -o new.json ./matmul 8"},
        {"What changed, and why?", "diff old.json new.json"},
        {"Exit with 1 if it has grown", "diff old.json new.json --fail-if 'instructions>2%'"},
    }},
    {"sweep", sweep_command, "Fit how counts grow with a parameter, and extrapolate", {
        {"Predict a size that is too large to trace",
         "sweep --param n=4,8,16,32 --predict 4096 --func matmul -- ./matmul {n}"},
        {"Vary the cache, two runs at a time",
         "sweep --param k=1..8*2 -j 2 --d1 {k}K,4,64 --func matmul -- ./matmul 16"},
    }},
    {"merge", merge_command, "Sum the profiles of several runs", {
        {"Save two runs", "--func fir -o short.json ./fir 16"},
        {NULL, "--func fir -o long.json ./fir 64"},
        {"Show their sum", "merge short.json long.json"},
        {"Save it", "merge short.json long.json -o total.json"},
    }},
    {"models", models_command, "List the built-in cost models, or print one", {
        {"List them", "models"},
        {"Copy one to edit, and use the copy", "models asic-45nm > my.model"},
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
    g_autofree char *title = g_strjoin(" ", "stepcount", command->name, NULL);
    g_set_prgname(title);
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

int commands_dispatch(int argc, char **argv, GError **error)
{
    const char *name = argc > 1 ? argv[1] : NULL;
    if (g_strcmp0(name, "help") == 0)
        return help_command(argv + 1, error);
    const Command *command = find_command(name);
    const int skipped = command != &tracing;
    return start(command, argc - skipped, argv + skipped, error);
}

static void append_subcommands(GString *out)
{
    g_string_append(out, "\n\nSubcommands, each with a --help of its own:");
    for (size_t i = 0; i < G_N_ELEMENTS(subcommands); i++)
        g_string_append_printf(out, "\n  %-8s%s", subcommands[i].name, subcommands[i].purpose);
}

static void append_examples(GString *out, const Command *command)
{
    g_string_append(out, "\nExamples:\n");
    for (size_t i = 0; i < MAX_EXAMPLES && command->examples[i].words; i++) {
        if (command->examples[i].aim)
            g_string_append_printf(out, "  # %s\n", command->examples[i].aim);
        g_string_append_printf(out, "  stepcount %s\n", command->examples[i].words);
    }
    g_string_append(out, "\nThese programs come with stepcount, and 'man stepcount' says how to "
                         "build them.\n");
}

/* A list goes on in indented lines. */
static void append_lists(GString *out, const char *lists)
{
    g_auto(GStrv) each = g_strsplit(lists, "\n", -1);
    for (char **list = each; *list; list++) {
        g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
        display_wrap(*list, PROSE_WIDTH, lines);
        for (uint32_t i = 0; i < lines->len; i++)
            g_string_append_printf(out, "%s%s\n", i ? "  " : "", (char *)lines->pdata[i]);
    }
}

/* GLib puts the main options after the groups, where --func would be far down. */
static void move_main_options_up(GString *help)
{
    static const char heading[] = "\n\nApplication Options:";
    const char *start = strstr(help->str, heading);
    if (!start)
        return;
    const char *body = start + strlen(heading), *end = strstr(body, "\n\n");
    const char *first = g_strrstr_len(help->str, strstr(help->str, ":\n  -") - help->str, "\n\n");
    g_autofree char *options = g_strdup_printf("\n\nOptions:%.*s", (int)(end - body), body);
    g_string_erase(help, start - help->str, end - start);
    g_string_insert(help, first - help->str, options);
}

char *commands_help(GOptionContext *context)
{
    const char *space = strchr(g_get_prgname(), ' ');
    const Command *command = find_command(space ? space + 1 : NULL);
    g_autoptr(GString) summary = g_string_new(g_option_context_get_summary(context));
    if (command == &tracing)
        append_subcommands(summary);
    g_option_context_set_summary(context, summary->str);

    g_autoptr(GString) ending = g_string_new(NULL);
    const char *lists = g_option_context_get_description(context);
    append_lists(ending, lists ? lists : "");
    append_examples(ending, command);
    g_option_context_set_description(context, g_strstrip(ending->str));
    g_autofree char *text = g_option_context_get_help(context, FALSE, NULL);
    GString *help = g_string_new(text);
    move_main_options_up(help);
    return g_string_free(help, FALSE);
}
