/* Copies gnuplot's SVG into a page. Every chart uses the same ids, so each chart's ids get a
 * prefix. The SVG is parsed and written anew, so that a label that looks like an id or a tag stays
 * as it is. */
#include "reports/formats/html_svg.h"

#include <string.h>

typedef struct {
    GString *out;
    const char *prefix;
    uint32_t skipped_depth;
} Copy;

static void append_attribute(const Copy *copy, const char *name, const char *value)
{
    g_autoptr(GString) text = g_string_new(value);
    g_autofree char *reference = g_strconcat("url(#", copy->prefix, NULL);
    if (g_str_equal(name, "id"))
        g_string_prepend(text, copy->prefix);
    else if (g_str_has_suffix(name, "href") && *value == '#')
        g_string_insert(text, 1, copy->prefix);
    else
        g_string_replace(text, "url(#", reference, 0);
    g_autofree char *escaped = g_markup_escape_text(text->str, -1);
    g_string_append_printf(copy->out, " %s=\"%s\"", name, escaped);
}

/* A chart keeps its size on the page while the browser puts off its layout. */
static void append_aspect_ratio(const Copy *copy, const char *view_box)
{
    g_auto(GStrv) numbers = g_strsplit(view_box, " ", -1);
    if (g_strv_length(numbers) != 4)
        return;
    g_autofree char *style = g_strdup_printf("aspect-ratio:%s/%s", numbers[2], numbers[3]);
    append_attribute(copy, "style", style);
}

static void start_element(GMarkupParseContext *context, const char *name, const char **attributes,
                          const char **values, gpointer data, GError **error)
{
    /* A browser would show the titles, such as "gnuplot_plot_1", under the pointer. */
    static const char *const skipped[] = {"title", "desc", NULL};
    Copy *copy = data;
    if (copy->skipped_depth || g_strv_contains(skipped, name)) {
        copy->skipped_depth++;
        return;
    }
    g_string_append_printf(copy->out, "<%s", name);
    for (; *attributes; attributes++, values++) {
        append_attribute(copy, *attributes, *values);
        if (g_str_equal(name, "svg") && g_str_equal(*attributes, "viewBox"))
            append_aspect_ratio(copy, *values);
    }
    g_string_append_c(copy->out, '>');
}

static void end_element(GMarkupParseContext *context, const char *name, gpointer data,
                        GError **error)
{
    Copy *copy = data;
    if (copy->skipped_depth)
        copy->skipped_depth--;
    else
        g_string_append_printf(copy->out, "</%s>", name);
}

static void copy_text(GMarkupParseContext *context, const char *text, gsize length, gpointer data,
                      GError **error)
{
    const Copy *copy = data;
    g_autofree char *escaped = g_markup_escape_text(text, (gssize)length);
    if (!copy->skipped_depth)
        g_string_append(copy->out, escaped);
}

bool html_svg(GString *out, const char *svg, const char *prefix, GError **error)
{
    static const GMarkupParser parser = {start_element, end_element, copy_text};
    const size_t start = out->len;
    Copy copy = {out, prefix};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, &copy, NULL);
    if (g_markup_parse_context_parse(context, svg, -1, error) &&
        g_markup_parse_context_end_parse(context, error))
        return true;
    g_string_truncate(out, start);
    g_prefix_error(error, "cannot read what gnuplot drew: ");
    return false;
}
