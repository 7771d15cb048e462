#include "reports/models/quantity.h"

#include <math.h>
#include <string.h>

#include "reports/util/display.h"

bool quantity_parse_frequency(const char *text, double *hertz)
{
    /* Nobody means millihertz, so "mhz" is mega. */
    static const char prefixes[] = "kmgt";
    g_autoptr(GRegex) pattern =
        g_regex_new("^ *((?:[1-9][0-9]{0,2}(?:[,_][0-9]{3})+|[0-9]+|(?=\\.[0-9]))(?:\\.[0-9]*)?"
                    "(?:e[+-]?[0-9]+)?) *([kmgt]?) *(?:hz|sps|(?:s|calls)?/s)? *$",
                    G_REGEX_RAW, 0, NULL);
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, lower, 0, &match))
        return false;
    g_autofree char *number = g_match_info_fetch(match, 1);
    g_autofree char *prefix = g_match_info_fetch(match, 2);
    g_autoptr(GString) digits = g_string_new(number);
    g_string_replace(digits, ",", "", 0);
    g_string_replace(digits, "_", "", 0);
    const char *place = *prefix ? strchr(prefixes, *prefix) : NULL;
    *hertz =
        g_ascii_strtod(digits->str, NULL) * (place ? pow(1000, (double)(place - prefixes + 1)) : 1);
    return *hertz >= 1e-3 && *hertz <= 1e15;
}

char *quantity_number(double value)
{
    if (value >= 1000 && value < 1e18)
        return display_count((uint64_t)llround(value));
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strdup(g_ascii_formatd(digits, sizeof digits, "%.4g", value));
}

char *quantity_format(double value, const char *unit)
{
    static const char *const prefixes[] = {"f", "p", "n", "u", "m", "", "k", "M", "G", "T"};
    enum { PLAIN = 5 };
    const int wanted = value > 0 ? PLAIN + (int)floor(log10(value * (1 + 5e-5)) / 3) : PLAIN;
    const int prefix = CLAMP(wanted, 0, (int)G_N_ELEMENTS(prefixes) - 1);
    g_autofree char *number = quantity_number(value / pow(1000, prefix - PLAIN));
    return g_strconcat(number, " ", prefixes[prefix], unit, NULL);
}
