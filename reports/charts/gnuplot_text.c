/* Keeps names from meaning anything to gnuplot, which runs what is in backticks, expands @macros,
 * and reads backslash escapes in scripts and data alike. Enhanced text (x_1, x^2) is off. */
#include "reports/charts/gnuplot_text.h"

#include "reports/charts/chart.h"

#include <string.h>

#define WORD_JOINER "\u2060"

/* Accepts ASCII and the common Latin, Greek and Cyrillic letters. For a character that no installed
 * font has, gnuplot's PNG driver draws a placeholder so large that it covers the chart. */
static bool is_in_every_font(gunichar c)
{
    return (c >= ' ' && c <= '~') || (c >= 0xc0 && c <= 0x17f) || (c >= 0x391 && c <= 0x3a1) ||
           (c >= 0x3a3 && c <= 0x3ce) || (c >= 0x400 && c <= 0x45f);
}

char *charts_clean(const char *text)
{
    return display_spell_out(text, is_in_every_font);
}

/* Finds the sequences that gnuplot's terminal driver misreads, so that an invisible character can
 * break them up. The SVG driver copies "&#x" and "]]>" into its XML unescaped, and "\U+" starts a
 * code point. */
static bool needs_joiner(const char *at)
{
    return g_str_has_prefix(at, "&#") || g_str_has_prefix(at, "]>") || g_str_has_prefix(at, "\\U+");
}

void charts_append_string(GString *out, const char *text)
{
    g_string_append_c(out, '"');
    for (const char *at = text; *at; at++) {
        /* An octal escape takes four digits if the first is 0, and otherwise three. */
        if (strchr("\"\\`@#'", *at))
            g_string_append_printf(out, *at < 0100 ? "\\%04o" : "\\%03o", (unsigned)*at);
        else
            g_string_append_c(out, *at);
        if (needs_joiner(at))
            g_string_append(out, WORD_JOINER);
    }
    g_string_append_c(out, '"');
}

void charts_append_name(GString *out, const char *name, uint32_t width, Elision elision)
{
    g_autofree char *clean = charts_clean(name);
    g_autofree char *brief = display_elide(clean, width, elision);
    charts_append_string(out, brief);
}
