/* stepcount report: shows a saved profile. */
#pragma once

#include <glib.h>

/* Returns the exit status. If it sets `error`, the caller prints that. */
int report_command(int argc, char **argv, GError **error);
