/* Writes one page that needs no other file. It starts with any warning of an incomplete run, and
 * the notes. Each table or series of tables is then a section, and the charts follow the first
 * section. A list of contents stays in sight. */
#include "reports/formats/html.h"

#include "reports/formats/html_svg.h"
#include "reports/formats/html_table.h"
#include "reports/formats/html_text.h"
#include "reports/util/embed.h"

#include <gio/gio.h>
#include <string.h>

EMBED(html_style, "reports/formats/html.css");
EMBED(html_script, "reports/formats/html.js");

enum { OPEN_PARTS = 3, LISTED_PARTS = 12, LONGEST_TITLE = 120 };

typedef struct {
    GString *contents, *notes, *sections;
    GString *rows;       /* This holds the rows of all the tables, in order, for the script. */
    const char *chapter; /* This is the chapter of the last section. */
    GHashTable *ids;
    GHashTable *noted; /* This is the set of warnings that are already in `notes`. */
} Page;

static void append_link(GString *out, const char *id, const char *text)
{
    g_autofree char *opening = g_strdup_printf("a href=#%s", id);
    html_element(out, opening, text);
}

/* Returns the section's id. */
static const char *open_section(Page *page, const char *name, const char *title,
                                const char *chapter)
{
    char *id = g_strdup(name);
    for (uint32_t n = 2; g_hash_table_contains(page->ids, id); n++) {
        g_free(id);
        id = g_strdup_printf("%s-%u", name, n);
    }
    g_hash_table_add(page->ids, id);
    if (chapter && g_strcmp0(chapter, page->chapter) != 0)
        html_element(page->contents, "b", chapter);
    page->chapter = chapter;
    append_link(page->contents, id, title);
    g_string_append_c(page->contents, '\n');
    g_string_append_printf(page->sections, "<section id=%s><header>", id);
    html_element(page->sections, "h2", title);
    g_string_append(page->sections, "</header>\n");
    return id;
}

static void add_notes(Page *page, const Table *table, const char *id)
{
    for (uint32_t i = 0; i < table->warnings->len; i++) {
        if (!g_hash_table_add(page->noted, table->warnings->pdata[i]))
            continue;
        html_text(g_string_append(page->notes, "<li>"), table->warnings->pdata[i]);
        append_link(g_string_append_c(page->notes, ' '), id, table->title);
        g_string_append_c(page->notes, '\n');
    }
}

static void append_paragraphs(GString *out, const char *opening, const GPtrArray *texts)
{
    for (uint32_t i = 0; i < texts->len; i++)
        html_element(out, opening, texts->pdata[i]);
}

static void append_body(Page *page, const Table *table, bool is_shown)
{
    GString *out = page->sections;
    if (table->rows->len)
        html_table(out, page->rows, table, is_shown);
    else if (table->warnings->len == 0)
        html_element(out, "p", "None.");
    append_paragraphs(out, "p class=finding", table->findings);
}

static void append_part(Page *page, const Table *table, uint32_t index)
{
    GString *out = page->sections;
    g_string_append_printf(out, "<details%s><summary>",
                           index < OPEN_PARTS     ? " open"
                           : index < LISTED_PARTS ? ""
                                                  : " hidden");
    g_autofree char *title = display_clean(table->title);
    html_name(g_string_append(out, "<code"), title, HTML_NAME_WIDTH, ELIDE_NAME);
    g_string_append(out, "</code>");
    if (table->subtitle)
        html_element(g_string_append_c(out, ' '), "span", table->subtitle);
    g_string_append(out, "</summary>");
    append_body(page, table, index < OPEN_PARTS);
    g_string_append(out, "</details>\n");
}

/* Adds the table at `first`, and the rest of its series. Returns the index of the next table. */
static uint32_t add_section(Page *page, const GPtrArray *all, uint32_t first)
{
    Table *const *tables = (Table *const *)all->pdata;
    const Table *head = tables[first];
    const bool is_series = head->series && head->rows->len;
    uint32_t end = first + 1;
    while (is_series && end < all->len && g_str_equal(tables[end]->name, head->name))
        end++;
    GString *out = page->sections;
    const char *id =
        open_section(page, head->name, is_series ? head->series : head->title, head->chapter);
    if (is_series) {
        g_string_append_printf(out, "<div class=series data-first=%d data-open=%d>\n", LISTED_PARTS,
                               OPEN_PARTS);
        for (uint32_t i = first; i < end; i++)
            append_part(page, tables[i], i - first);
        g_string_append(out, "</div>\n");
    } else {
        if (head->subtitle)
            html_element(out, "p class=finding", head->subtitle);
        append_body(page, head, true);
    }
    for (uint32_t i = first; i < end; i++) {
        append_paragraphs(out, "p class=remark", tables[i]->remarks);
        add_notes(page, tables[i], id);
        /* The first table does not repeat its warnings, because the list of notes is right above
         * it. */
        if (first > 0)
            append_paragraphs(out, "p class=note", tables[i]->warnings);
    }
    g_string_append(out, "</section>\n");
    return end;
}

static void add_charts(Page *page, const GPtrArray *pictures)
{
    g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GString *out = page->sections;
    open_section(page, "charts", "Charts", NULL);
    g_string_append(out, "<div class=charts>\n");
    for (uint32_t i = 0; i < pictures->len; i++) {
        const Picture *picture = pictures->pdata[i];
        g_autofree char *prefix = g_strdup_printf("chart%u-", i);
        g_autoptr(GString) svg = g_string_new(NULL);
        g_autoptr(GError) error = NULL;
        if (picture->svg && html_svg(svg, picture->svg, prefix, &error)) {
            g_string_append_printf(out, "<figure>%s</figure>\n", svg->str);
            continue;
        }
        const char *failure = error ? error->message : picture->failure;
        if (g_hash_table_add(said, g_strdup(failure)))
            html_element(out, "p class=note", failure);
    }
    g_string_append(out, "</div></section>\n");
}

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

static void append_navigation(GString *out, const Document *document, const Page *page)
{
    g_autofree char *notes = display_quantity(g_hash_table_size(page->noted), "note");
    g_string_append(out, "<nav><div class=flags>");
    if (document->incomplete)
        html_element(out, "a class=alarm href=#incomplete", "INCOMPLETE RUN");
    if (page->notes->len)
        html_element(out, "a class=note href=#notes", notes);
    g_string_append_printf(
        out, "</div>\n<details open><summary>Contents</summary><div>\n%s</div></details></nav>\n",
        page->contents->str);
}

static void append_main(GString *out, const Document *document, const Page *page, const char *title)
{
    html_element(g_string_append(out, "<main>\n"), "h1", title);
    if (document->incomplete) {
        html_text(g_string_append(out, "\n<p id=incomplete class=alarm><b>INCOMPLETE RUN:</b> "),
                  document->incomplete);
        g_string_append(out, "</p>");
    }
    if (page->notes->len)
        g_string_append_printf(out, "\n<div id=notes class=note><b>Notes</b><ul>\n%s</ul></div>",
                               page->notes->str);
    g_string_append(out, "\n<p id=unscripted class=note>Until its script has run, this page shows "
                         "only the start of each long table and list.</p>\n");
    g_string_append_len(out, page->sections->str, (gssize)page->sections->len);
    g_string_append(out, "<footer>");
    if (document->footer)
        html_element(out, "p", document->footer);
    g_string_append(out, "<p>Written by stepcount " STEPCOUNT_VERSION "</p></footer></main>\n");
}

/* The rows are compressed, so that the page of a large profile can still be sent by mail. */
static void append_rows(GString *out, const GString *rows)
{
    g_autoptr(GZlibCompressor) gzip = g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, -1);
    g_autoptr(GOutputStream) memory = g_memory_output_stream_new_resizable();
    g_autoptr(GOutputStream) stream = g_converter_output_stream_new(memory, G_CONVERTER(gzip));
    g_output_stream_write_all(stream, rows->str, rows->len, NULL, NULL, NULL);
    g_output_stream_close(stream, NULL, NULL);
    g_autoptr(GBytes) bytes = g_memory_output_stream_steal_as_bytes(G_MEMORY_OUTPUT_STREAM(memory));
    g_autofree char *text = g_base64_encode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    g_string_append_printf(out, "<script id=rows type=text/plain>%s</script>\n", text);
}

void formats_html(const Document *document, GString *out)
{
    g_autoptr(GString) contents = g_string_new(NULL);
    g_autoptr(GString) notes = g_string_new(NULL);
    g_autoptr(GString) sections = g_string_new(NULL);
    g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) noted = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) rows = g_string_new(NULL);
    Page page = {contents, notes, sections, rows, .ids = ids, .noted = noted};
    uint32_t next = document->tables->len ? add_section(&page, document->tables, 0) : 0;
    if (document->pictures && document->pictures->len)
        add_charts(&page, document->pictures);
    while (next < document->tables->len)
        next = add_section(&page, document->tables, next);

    g_autofree char *clean = display_clean(document->title ? document->title : "Profile");
    g_autofree char *title = display_elide(clean, LONGEST_TITLE, ELIDE_NAME);
    append_head(out, document, title);
    append_navigation(out, document, &page);
    append_main(out, document, &page, title);
    append_rows(out, rows);
    g_string_append_printf(out, "<script>\n%s</script>\n", html_script);
}
