/* The charts of a fitted sweep. */
#pragma once

#include "reports/sweep/sweep.h"

/* These do for a sweep what plot_profile() and plot_add_profile_pictures() do for a profile. */
bool sweep_plot(const Sweep *sweep, const char *directory, GError **error);
void sweep_add_pictures(GPtrArray *pictures, const Sweep *sweep);
