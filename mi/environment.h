/* The environment for GDB and the tools beside it.
 *
 * Our own environment is set up for the traced program. A variable that tells the dynamic linker,
 * the C library or an interpreter what to load could stop a tool from starting, so tools get none
 * of those. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* `entry` is NAME=VALUE. */
bool mi_environment_withholds(const char *entry);

/* Returns our environment without the variables that are withheld. The caller frees it. */
GStrv mi_environment_new(void);
