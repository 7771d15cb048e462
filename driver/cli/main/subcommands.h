/* The registry of subcommands. */
#pragma once

#include <glib.h>

/* Runs the subcommand that argv[1] names, or else the program. Returns the exit status. */
int subcommands_dispatch(int argc, char **argv, GError **error);
