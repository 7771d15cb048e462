/* --complete: prints the names that a shell may offer for --func. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Prints the function names in `file`, a program or a profile, that start with `prefix`. */
bool complete_functions(const char *prefix, const char *file, GError **error);
