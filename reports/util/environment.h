/* The environment for gnuplot and llvm-mca. */
#pragma once

#include <glib.h>

/* Ours without the settings of the dynamic linker and of malloc. Those are meant for the traced
 * program, and could stop a tool from starting. The caller frees it. */
GStrv environment_for_tools(void);
