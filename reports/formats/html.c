/* Writes one page that needs no other file. It starts with any warning of an incomplete run, and
 * the notes. Each table or series of tables is then a section, and the flame graph and the charts
 * follow the summary. A list of contents stays in sight. The script shows a function's view in
 * place of all those sections. */
#include "reports/formats/html.h"

#include "reports/formats/html_sections.h"
#include "reports/formats/html_text.h"
#include "reports/util/embed.h"

EMBED(html_style, "reports/formats/html.css");
EMBED(html_data_script, "reports/formats/html_data.js");
EMBED(html_table_script, "reports/formats/html_table.js");
EMBED(html_flame_script, "reports/formats/html_flame.js");
EMBED(html_navigation_script, "reports/formats/html_navigation.js");

enum { LONGEST_TITLE = 120 };

/* The sections before the pictures, those of the pictures, and those after them. */
typedef enum { OPENING, PICTURES, REST, STRETCHES } Stretch;

static void append_head(GString *out, const Document *document, const char *title)
{
    g_string_append(out, "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
                         "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
                         "img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
                         "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n");
    g_autofree char *tab =
        g_strconcat(document->incomplete ? "INCOMPLETE: " : "", title, " - stepcount", NULL);
    html_element(out, "title", tab);
    g_string_append_printf(out, "\n<style>\n%s</style>\n<body>\n", html_style);
}

static void append_navigation(GString *out, const Document *document, const HtmlPage *page,
                              const HtmlSections sections[STRETCHES])
{
    g_autofree char *notes = display_quantity(html_notes_count(page->notes), "note");
    g_string_append(out, "<nav><div class=flags>");
    if (document->incomplete)
        html_element(out, "a class=alarm href=#incomplete", "INCOMPLETE RUN");
    if (html_notes_count(page->notes))
        html_element(out, "a class=note href=#notes", notes);
    g_string_append(out, "</div>\n<details open><summary>Contents</summary><div>\n");
    for (Stretch i = 0; i < STRETCHES; i++)
        g_string_append(out, sections[i].contents->str);
    g_string_append(out, "</div></details></nav>\n");
}

static void append_overview(GString *out, const Document *document, const HtmlPage *page,
                            const HtmlSections sections[STRETCHES], const char *title)
{
    html_element(g_string_append(out, "<div id=overview>\n"), "h1", title);
    if (document->incomplete) {
        html_text(g_string_append(out, "\n<p id=incomplete class=alarm><b>INCOMPLETE RUN:</b> "),
                  document->incomplete);
        g_string_append(out, "</p>");
    }
    html_notes_write(page->notes, out);
    g_string_append(out, "\n<p id=unscripted class=note>Until its script has run, this page shows "
                         "only the start of each long table and list.</p>\n");
    for (Stretch i = 0; i < STRETCHES; i++)
        g_string_append(out, sections[i].markup->str);
    g_string_append(out, "<footer>");
    if (document->footer)
        html_element(out, "p", document->footer);
    if (document->flame_graph && document->flame_graph->rows->len == 0)
        html_element(out, "p", "There is no flame graph, because the profile has no call tree.");
    g_string_append(out, "<p>Written by stepcount " STEPCOUNT_VERSION "</p></footer></div>\n");
}

/* Returns how many tables are about the whole run. Those are the first, and a summary that follows
 * it. */
static uint32_t count_opening_tables(const GPtrArray *tables)
{
    if (tables->len >= 2 && g_str_equal(((const Table *)tables->pdata[1])->name, "summary"))
        return 2;
    return MIN(tables->len, 1);
}

/* The pictures are added last, so that a warning that a chart shares with a table is at the
 * table. */
static void add_sections(HtmlPage *page, HtmlSections sections[STRETCHES], const Document *document)
{
    const GPtrArray *tables = document->tables;
    const uint32_t opening = count_opening_tables(tables);
    for (uint32_t i = 0; i < opening; i++)
        html_notes_add_general(page->notes, ((const Table *)tables->pdata[i])->warnings);
    for (uint32_t next = 0; next < tables->len;)
        next = html_add_table(page, &sections[next < opening ? OPENING : REST], tables, next);
    if (document->flame_graph && document->flame_graph->rows->len)
        html_add_flame_graph(page, &sections[PICTURES], document->flame_graph);
    if (document->pictures && document->pictures->len)
        html_add_charts(page, &sections[PICTURES], document->pictures);
}

void formats_html(const Document *document, GString *out)
{
    g_autoptr(HtmlData) data = html_data_new();
    g_autoptr(HtmlNotes) notes = html_notes_new();
    g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) fragments = g_hash_table_new(NULL, NULL);
    HtmlPage page = {data, notes, ids, fragments};
    HtmlSections sections[STRETCHES];
    for (Stretch i = 0; i < STRETCHES; i++)
        sections[i] = (HtmlSections){g_string_new(NULL), g_string_new(NULL)};
    add_sections(&page, sections, document);

    g_autofree char *clean = display_clean(document->title ? document->title : "Profile");
    g_autofree char *title = display_elide(clean, LONGEST_TITLE, ELIDE_NAME);
    append_head(out, document, title);
    append_navigation(out, document, &page, sections);
    g_string_append_printf(out, "<main data-views=%u>\n", html_store_views(&page, document->views));
    append_overview(out, document, &page, sections, title);
    g_string_append(out, "</main>\n");
    html_data_write(data, out);
    g_string_append_printf(out, "<script>\n%s%s%s%s</script>\n", html_data_script,
                           html_table_script, html_flame_script, html_navigation_script);
    for (Stretch i = 0; i < STRETCHES; i++) {
        g_string_free(sections[i].contents, true);
        g_string_free(sections[i].markup, true);
    }
}
