/* The ticks of a logarithmic axis are listed one by one. Left to itself, gnuplot 6 spaces them
 * linearly on an axis that has fewer than three powers of ten, and draws none at all if it is given
 * their ratio. */
#include "reports/charts/log_ticks.h"

#include "reports/charts/chart.h"

#include <float.h>
#include <math.h>

enum { MOST_LABELS = 8 };

/* An extreme model can give a range that starts at 0, or has no end. */
static double power_of(double value)
{
    return fmin(fmax(log10(value), DBL_MIN_10_EXP), DBL_MAX_10_EXP);
}

/* `labelled` has a bit for each digit whose multiples of the powers of ten get a label. */
static void append_ticks(GString *out, const char *axis, double low, double high, uint32_t labelled)
{
    const int first = (int)floor(power_of(low)), last = (int)ceil(power_of(high));
    const int stride = (last - first) / MOST_LABELS + 1;
    g_string_append_printf(out, "set %stics (", axis);
    for (int power = first; power <= last; power += stride) {
        g_string_append_printf(out, "%s1e%d", power > first ? ", " : "", power);
        for (int digit = 2; stride == 1 && power < last && digit <= 9; digit++)
            g_string_append_printf(out, labelled >> digit & 1 ? ", %de%d" : ", \"\" %de%d 1", digit,
                                   power);
    }
    g_string_append(out, ")\n");
}

void charts_append_log_ticks(GString *out, char axis, double low, double high)
{
    append_ticks(out, (const char[]){axis, '\0'}, low, high, 0);
}

void charts_append_round_log_ticks(GString *out, const char *axis, double low, double high)
{
    const double ratio = high / low;
    append_ticks(out, axis, low, high, ratio < 5 ? UINT32_MAX : (ratio < 300) * (1 << 2 | 1 << 5));
}
