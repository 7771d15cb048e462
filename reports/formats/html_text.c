#include "reports/formats/html_text.h"

#include <string.h>

/* Nearly all of a large page's millions of cells are printable ASCII, and need no cleaning. */
static bool is_plain(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return *text == '\0';
}

void html_text(GString *out, const char *text)
{
    static const char *const entities[] = {
        ['"'] = "&quot;", ['&'] = "&amp;", ['\''] = "&#39;", ['<'] = "&lt;", ['>'] = "&gt;"};
    g_autofree char *clean = is_plain(text) ? NULL : display_clean(text);
    for (const unsigned char *at = (const unsigned char *)(clean ? clean : text); *at; at++) {
        if (*at < G_N_ELEMENTS(entities) && entities[*at])
            g_string_append(out, entities[*at]);
        else
            g_string_append_c(out, (char)*at);
    }
}

void html_name(GString *out, const char *name, uint32_t width, Elision elision)
{
    g_autofree char *brief = display_elide(name, width, elision);
    if (!g_str_equal(brief, name)) {
        html_text(g_string_append(out, " title=\""), name);
        g_string_append_c(out, '"');
    }
    html_text(g_string_append_c(out, '>'), brief);
}

void html_element(GString *out, const char *opening, const char *text)
{
    g_string_append_printf(out, "<%s>", opening);
    html_text(out, text);
    g_string_append_printf(out, "</%.*s>", (int)strcspn(opening, " "), opening);
}

void html_link(GString *out, const char *id, const char *text)
{
    g_autofree char *opening = g_strdup_printf("a href=#%s", id);
    html_element(out, opening, text);
}
