/* The environment in which gnuplot and llvm-mca are run. */
#pragma once

#include <glib.h>

/* Returns stepcount's own environment without the settings of the dynamic linker and of malloc.
 * Those are meant for the traced program, and could stop a tool from starting. The caller frees the
 * result. */
GStrv environment_for_tools(void);
