#include "driver/cli/help.h"

#include <string.h>

#include "reports/util/display.h"

enum { PROSE_WIDTH = 88 };

/* This is global, like the program's name that GLib keeps for the help. */
static struct {
    const Command *running, *subcommands;
    size_t count;
} commands;

void help_set_commands(const Command *running, const Command *subcommands, size_t count)
{
    g_autofree char *title = g_strjoin(" ", "stepcount", running->name, NULL);
    g_set_prgname(title);
    commands.running = running;
    commands.subcommands = subcommands;
    commands.count = count;
}

static void append_subcommands(GString *out)
{
    g_string_append(out, "\n\nSubcommands, each with a --help of its own:");
    for (size_t i = 0; i < commands.count; i++)
        g_string_append_printf(out, "\n  %-8s%s", commands.subcommands[i].name,
                               commands.subcommands[i].purpose);
}

static void append_examples(GString *out, const Command *command)
{
    g_string_append(out, "\nExamples:\n");
    for (size_t i = 0; i < HELP_MAX_EXAMPLES && command->examples[i].words; i++) {
        if (command->examples[i].aim)
            g_string_append_printf(out, "  # %s\n", command->examples[i].aim);
        g_string_append_printf(out, "  stepcount %s\n", command->examples[i].words);
    }
    g_string_append(out, "\nThese programs come with stepcount, and 'man stepcount' says how to "
                         "build them.\n");
}

/* A list that is too long for one line goes on in indented lines. */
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

char *help_text(GOptionContext *context)
{
    const Command *command = commands.running;
    g_autoptr(GString) summary = g_string_new(g_option_context_get_summary(context));
    if (!command->name)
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
