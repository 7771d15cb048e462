/* Runs a program and reports on it, which is what stepcount does without a subcommand. */
#pragma once

#include <glib.h>

/* Returns the exit status. If it sets `error`, the caller prints that. */
int run_command(int argc, char **argv, GError **error);
