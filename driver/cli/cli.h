/* What all commands share: messages, exit statuses and the parsing of options. Only driver/cli/
 * prints or decides an exit status. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    STATUS_CHECK_FAILED = 1,
    STATUS_FAILURE = 125,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127
};
enum { DEFAULT_ALLOCATION_ROWS = 10000 };

#define CLI_ERROR (cli_error_quark())
GQuark cli_error_quark(void);

/* Prints "stepcount: " and one line on standard error. */
void cli_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Parses options, and adds --help, which prints and exits. Returns the remaining words, without the
 * command's name or a `--`. The caller frees them. */
GStrv cli_parse(GOptionContext *context, char **argv, GError **error);

/* Warns if one of the program's arguments is a long option of `context`, unless `--` came before
 * the program. `command` is what cli_parse() left of `argv`. */
void cli_mention_late_option(GOptionContext *context, char **argv, char **command);

/* Adds a line to the help, such as "Formats: text, csv". */
void cli_add_list(GOptionContext *context, const char *title, const char *names);

/* Parses an option's whole number, whose digits may be grouped as in the reports. Leaves `value`
 * alone if `text` is NULL. */
bool cli_parse_count(const char *option, const char *text, uint64_t least, uint64_t *value,
                     GError **error);
