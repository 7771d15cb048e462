#include "driver/cli/cli.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver/cli/help.h"
#include "reports/util/display.h"

G_DEFINE_QUARK(stepcount_cli_error, cli_error)

void cli_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *shown = display_clean(text);
    fprintf(stderr, "stepcount: %s\n", shown);
}

GStrv cli_parse(GOptionContext *context, char **argv, GError **error)
{
    gboolean help = FALSE;
    const GOptionEntry entries[] = {
        {"help", 'h', 0, G_OPTION_ARG_NONE, &help, "Show this help", NULL}, {0}};
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_set_help_enabled(context, FALSE);

    g_auto(GStrv) words = g_strdupv(argv);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &words, &cause)) {
        g_set_error(error, CLI_ERROR, 0, "%c%s; --help lists the options",
                    g_ascii_tolower(cause->message[0]), cause->message + 1);
        return NULL;
    }
    if (help) {
        char *text = help_text(context);
        fputs(text, stdout);
        g_free(text); /* exit() would not run an automatic cleanup. */
        exit(0);
    }
    return g_strdupv(words + 1 + (g_strcmp0(words[1], "--") == 0));
}

/* GLib cannot list a context's options, other than in its help. */
static bool is_long_option(const char *help, const char *word)
{
    if (!g_str_has_prefix(word, "--") || !g_ascii_isalpha(word[2]))
        return false;
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    g_autofree char *literal = g_str_is_ascii(name) ? g_regex_escape_string(name, -1) : NULL;
    g_autofree char *pattern = g_strconcat("^  (-., )?", literal, "[= ]", NULL);
    return literal && g_regex_match_simple(pattern, help, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

void cli_mention_late_option(GOptionContext *context, char **argv, char **command)
{
    const uint32_t start = g_strv_length(argv) - g_strv_length(command);
    if (!command[0] || g_str_equal(argv[start - 1], "--"))
        return;
    g_autofree char *help = g_option_context_get_help(context, FALSE, NULL);
    for (char **word = command + 1; *word; word++) {
        if (is_long_option(help, *word)) {
            cli_say("%.*s goes to %s, because it comes after the program's name; put stepcount's "
                    "options before the program, or put -- before the program if you meant this",
                    (int)strcspn(*word, "="), *word, command[0]);
            return;
        }
    }
}

void cli_add_list(GOptionContext *context, const char *title, const char *names)
{
    const char *earlier = g_option_context_get_description(context);
    g_autofree char *lists =
        g_strconcat(earlier ? earlier : "", earlier ? "\n" : "", title, ": ", names, NULL);
    g_option_context_set_description(context, lists);
}

bool cli_parse_count(const char *option, const char *text, uint64_t least, uint64_t *value,
                     GError **error)
{
    if (!text)
        return true;
    g_autoptr(GString) digits = g_string_new(text);
    if (g_regex_match_simple("^[0-9]{1,3}([,_][0-9]{3})+$", text, 0, 0)) {
        g_string_replace(digits, ",", "", 0);
        g_string_replace(digits, "_", "", 0);
    }
    if (g_ascii_string_to_unsigned(digits->str, 10, least, INT64_MAX, value, NULL))
        return true;
    g_set_error(error, CLI_ERROR, 0, "%s takes a whole number from %" PRIu64 " up, not '%s'",
                option, least, text);
    return false;
}
