/* The ticks of logarithmic axes. */
#pragma once

#include <glib.h>

/* Sets the ticks of the logarithmic axis 'x' or 'y', whose range is from `low` to `high`. */
void charts_append_log_ticks(GString *out, char axis, double low, double high);

/* Does the same for any axis, such as "y2". A short range also gets labels between the powers of
 * ten. */
void charts_append_round_log_ticks(GString *out, const char *axis, double low, double high);
