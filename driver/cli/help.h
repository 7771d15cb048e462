/* Builds the text of --help, which has the subcommands, lists of names and examples as well as the
 * options. */
#pragma once

#include <glib.h>

enum { HELP_MAX_EXAMPLES = 6 };

/* A subcommand or, without a name, the run of a program. */
typedef struct {
    const char *name;
    int (*run)(int argc, char **argv, GError **error);
    const char *purpose;
    /* The tests run these in order, on the programs in examples/. */
    struct {
        const char *aim, *words;
    } examples[HELP_MAX_EXAMPLES];
} Command;

/* Sets which command is running, and which subcommands there are. Call it before help_text(). */
void help_set_commands(const Command *running, const Command *subcommands, size_t count);

/* Returns the help of the running command, whose options are in `context`. The caller frees it.
 * Bash completion reads the options, the subcommands and lines such as "Formats: a, b" from it. */
char *help_text(GOptionContext *context);
