/* The ticks of logarithmic axes. */
#pragma once

#include <glib.h>

/* Sets the ticks of the logarithmic axis 'x' or 'y', whose range is from `low` to `high`. */
void charts_append_log_ticks(GString *out, char axis, double low, double high);
