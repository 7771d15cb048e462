/* What the subcommands share. Only this folder prints or decides an exit status. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { STATUS_FAILURE = 125, STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };
enum { DEFAULT_ALLOCATION_ROWS = 10000 };

#define CLI_ERROR (cli_error_quark())
GQuark cli_error_quark(void);

/* Prints "stepcount: " and one line on standard error. */
void cli_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Parses options, adding --help, which prints and exits. What is left is returned, without the
 * command's name or a `--`; the caller frees it. */
GStrv cli_parse(GOptionContext *context, char **argv, GError **error);

/* Says so if the program is given one of the long options of `context`, unless `--` came before the
 * program. `command` is what cli_parse() left of `argv`. */
void cli_mention_late_option(GOptionContext *context, char **argv, char **command);

/* Adds a line to the help, such as "Formats: text, csv". */
void cli_add_list(GOptionContext *context, const char *title, const char *names);

/* Leaves `value` alone if `text` is NULL. Allows digits to be grouped as the reports do. */
bool cli_parse_count(const char *option, const char *text, uint64_t least, uint64_t *value,
                     GError **error);
