/* Parses the values of a sweep's parameter, and puts them into a command. */
#pragma once

#include "driver/cli/cli.h"
#include "reports/sweep/sweep.h"

/* Makes a sweep with no counts yet from --param's NAME=VALUE,... and the lists of --predict, which
 * may be NULL. */
Sweep *sweep_values_parse(const char *parameter, char *const *predictions, GError **error);

bool sweep_values_mentioned(const Sweep *sweep, const char *word);
/* Returns the words with each {NAME} replaced by the point's value. The caller frees them. */
GStrv sweep_values_fill(const Sweep *sweep, uint32_t point, char *const *words);
