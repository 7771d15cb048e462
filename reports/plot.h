/* Charts, drawn by gnuplot. */
#pragma once

#include "reports/profile.h"

#define PLOT_ERROR (plot_error_quark())
GQuark plot_error_quark(void);

/* Writes NAME.gp and NAME.dat into `directory`, which exists, for each chart that the profile has
 * data for, and then has gnuplot draw NAME.svg and NAME.png. If gnuplot is missing or fails, the
 * scripts stay and the error says how to run them. */
bool plot_profile(const Profile *profile, const char *directory, GError **error);
