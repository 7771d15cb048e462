/* stepcount diff: compares two profiles or functions. */
#pragma once

#include <glib.h>

/* Returns the exit status. If it sets `error`, the caller prints that. */
int diff_command(int argc, char **argv, GError **error);
