/* stepcount models: lists the built-in cost models, or prints one. */
#pragma once

#include <glib.h>

/* Returns the exit status. If it sets `error`, the caller prints that. */
int models_command(int argc, char **argv, GError **error);
