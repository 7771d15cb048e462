/* stepcount sweep: runs a program for each value of a parameter, and fits how its counts grow. */
#pragma once

#include <glib.h>

/* Returns the exit status. If it sets `error`, the caller prints that. */
int sweep_command(int argc, char **argv, GError **error);
