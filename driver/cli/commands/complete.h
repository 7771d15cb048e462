/* --complete: prints the names that a shell may offer for --func. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* `file` is a program or a profile. */
bool complete_functions(const char *prefix, const char *file, GError **error);
