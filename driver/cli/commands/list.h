/* --list: prints the functions of a program. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* `words` are [PATTERN] PROGRAM [ARG...]. `sysroot` may be NULL. */
bool list_functions(char **words, const char *sysroot, GError **error);
