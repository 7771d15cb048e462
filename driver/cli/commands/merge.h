/* stepcount merge: sums saved profiles. */
#pragma once

#include <glib.h>

/* Returns the exit status. If it sets `error`, the caller prints that. */
int merge_command(int argc, char **argv, GError **error);
