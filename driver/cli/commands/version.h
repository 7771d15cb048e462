/* --version: prints the versions of stepcount and of the tools that it uses. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* `gdb` is the value of --gdb, and may be NULL. */
bool version_print(const char *gdb, GError **error);
