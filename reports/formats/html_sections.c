#include "reports/formats/html_sections.h"

#include "reports/formats/html_svg.h"
#include "reports/formats/html_table.h"
#include "reports/formats/html_text.h"

#include <inttypes.h>

enum { OPEN_PARTS = 3, LISTED_PARTS = 12, FRAME_NAME_WIDTH = 72 };

typedef struct {
    const char *id, *title;
} Section;

static Section open_section(HtmlPage *page, HtmlSections *sections, const char *name,
                            const char *title, const char *chapter)
{
    char *id = g_strdup(name);
    for (uint32_t n = 2; g_hash_table_contains(page->ids, id); n++) {
        g_free(id);
        id = g_strdup_printf("%s-%u", name, n);
    }
    g_hash_table_add(page->ids, id);
    if (chapter && g_strcmp0(chapter, sections->chapter) != 0)
        html_element(sections->contents, "b", chapter);
    sections->chapter = chapter;
    html_link(sections->contents, id, title);
    g_string_append_c(sections->contents, '\n');
    g_string_append_printf(sections->markup, "<section id=%s><header>", id);
    html_element(sections->markup, "h2", title);
    g_string_append(sections->markup, "</header>\n");
    return (Section){id, title};
}

/* A function's disassembly is both in its view and in the series, but is stored only once. */
static uint32_t fragment_of(HtmlPage *page, const Table *table)
{
    gpointer stored = NULL;
    if (g_hash_table_lookup_extended(page->fragments, table, NULL, &stored))
        return GPOINTER_TO_UINT(stored);
    const uint32_t fragment = html_table_store(page->data, table);
    g_hash_table_insert(page->fragments, (gpointer)table, GUINT_TO_POINTER(fragment));
    return fragment;
}

static void append_body(HtmlPage *page, GString *out, const Table *table, bool is_shown)
{
    if (table->rows->len && table->layout == LAYOUT_RECORD)
        html_record(out, table);
    else if (table->rows->len)
        html_table(out, table, fragment_of(page, table), is_shown);
    else if (table->warnings->len + table->findings->len + table->remarks->len == 0)
        html_element(out, "p", "None.");
    for (uint32_t i = 0; i < table->findings->len; i++)
        html_element(out, "p class=finding", table->findings->pdata[i]);
}

/* The last table of a series that was cut has a remark that counts the tables left out. */
static bool is_about_cut(const char *remark)
{
    return g_str_has_prefix(remark, "... ");
}

static void append_remarks(GString *out, const Table *table, bool about_cut)
{
    for (uint32_t i = 0; i < table->remarks->len; i++)
        if (is_about_cut(table->remarks->pdata[i]) == about_cut)
            html_element(out, "p class=remark", table->remarks->pdata[i]);
}

static void append_part(HtmlPage *page, GString *out, const Table *table, const GString *warnings,
                        bool is_open)
{
    g_string_append(out, is_open ? "<details open><summary><code" : "<details><summary><code");
    if (table->link)
        g_string_append_printf(out, " data-f=%u", table->link - 1);
    g_autofree char *title = display_clean(table->title);
    html_name(out, title, HTML_NAME_WIDTH, ELIDE_NAME);
    g_string_append(out, "</code>");
    if (table->subtitle)
        html_element(g_string_append_c(out, ' '), "span", table->subtitle);
    g_string_append(g_string_append(out, "</summary>"), warnings->str);
    append_body(page, out, table, is_open);
    append_remarks(out, table, false);
    g_string_append(out, "</details>\n");
}

/* A series may have thousands of parts, so only the first are elements of the page. A fragment has
 * a line for each part: its title, a tab and its markup. */
static void append_series(HtmlPage *page, GString *out, Section section, Table *const *tables,
                          uint32_t count)
{
    g_autoptr(GString) listed = g_string_new(NULL);
    g_autoptr(GString) all = g_string_new(NULL);
    for (uint32_t i = 0; i < count; i++) {
        g_autoptr(GString) warnings = g_string_new(NULL);
        html_notes_warn(page->notes, warnings, tables[i]->warnings, section.id, section.title);
        if (i < LISTED_PARTS)
            append_part(page, listed, tables[i], warnings, i < OPEN_PARTS);
        html_text(all, tables[i]->title);
        append_part(page, g_string_append_c(all, '\t'), tables[i], warnings, false);
    }
    g_string_append_printf(out, "<div class=series data-parts=%u data-open=%d>\n%s</div>\n",
                           html_data_add(page->data, all), OPEN_PARTS, listed->str);
    append_remarks(out, tables[count - 1], true);
}

static void append_single(HtmlPage *page, GString *out, Section section, const Table *table)
{
    if (table->subtitle)
        html_element(out, "p class=finding", table->subtitle);
    html_notes_warn(page->notes, out, table->warnings, section.id, section.title);
    append_body(page, out, table, true);
    for (uint32_t i = 0; i < table->remarks->len; i++) {
        const char *remark = table->remarks->pdata[i];
        /* In a table without rows, a remark says why there are none. */
        if (html_notes_is_new(page->notes, remark) || is_about_cut(remark) || !table->rows->len)
            html_element(out, "p class=remark", remark);
    }
}

uint32_t html_add_table(HtmlPage *page, HtmlSections *sections, const GPtrArray *tables,
                        uint32_t first)
{
    Table *const *all = (Table *const *)tables->pdata;
    const Table *head = all[first];
    const bool is_series = head->series && head->rows->len;
    uint32_t end = first + 1;
    while (is_series && end < tables->len && g_str_equal(all[end]->name, head->name))
        end++;
    const Section section = open_section(page, sections, head->name,
                                         is_series ? head->series : head->title, head->chapter);
    if (is_series)
        append_series(page, sections->markup, section, all + first, end - first);
    else
        append_single(page, sections->markup, section, head);
    g_string_append(sections->markup, "</section>\n");
    return end;
}

static void append_frame(GString *out, const Table *tree, uint32_t row)
{
    const Cell *cells = table_cell(tree, row, 0);
    g_autofree char *name = cell_display(&cells[0]);
    g_autofree char *brief = display_elide(name, FRAME_NAME_WIDTH, ELIDE_NAME);
    html_text(out, brief);
    g_string_append_printf(out, "\t%" PRId64, (int64_t)cells[0].link - 1);
    for (uint32_t k = 1; k < tree->column_count; k++) {
        g_string_append_c(out, '\t');
        if (cells[k].type != CELL_EMPTY)
            g_string_append_printf(out, "%" PRIu64, cells[k].integer);
    }
    g_string_append_c(out, '\n');
}

/* The fragment has a line with the measures' names, and then a line for each row. That has the
 * name, the function's number or -1, and the other cells, all separated by tabs. */
void html_add_flame_graph(HtmlPage *page, HtmlSections *sections, const Table *tree)
{
    g_autoptr(GString) frames = g_string_new(NULL);
    for (uint32_t k = FLAME_FIRST_MEASURE + 1; k < tree->column_count; k += 2) {
        html_text(frames, tree->columns[k].title);
        g_string_append_c(frames, k + 1 < tree->column_count ? '\t' : '\n');
    }
    for (uint32_t i = 0; i < tree->rows->len; i++)
        append_frame(frames, tree, i);
    open_section(page, sections, tree->name, tree->title, NULL);
    g_string_append_printf(
        sections->markup,
        "<div class=flame data-frames=%u></div>\n"
        "<p class=remark>Each function is above those that it called, and as wide as its inclusive "
        "cost. Click or press Enter to zoom in, and again to open the function. The arrow keys "
        "move, and Escape zooms out.</p></section>\n",
        html_data_add(page->data, frames));
}

void html_add_charts(HtmlPage *page, HtmlSections *sections, const GPtrArray *pictures)
{
    g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) figures = g_string_new(NULL);
    for (uint32_t i = 0; i < pictures->len; i++) {
        const Picture *picture = pictures->pdata[i];
        g_autofree char *prefix = g_strdup_printf("chart%u-", i);
        g_autoptr(GString) svg = g_string_new(NULL);
        g_autoptr(GError) error = NULL;
        if (picture->svg && html_svg(svg, picture->svg, prefix, &error)) {
            g_string_append_printf(figures, "<figure>%s", svg->str);
            html_notes_warn(page->notes, figures, picture->warnings, "charts", "Charts");
            g_string_append(figures, "</figure>\n");
            continue;
        }
        const char *failure = error ? error->message : picture->failure;
        if (g_hash_table_add(said, g_strdup(failure)))
            html_element(figures, "p class=note", failure);
    }
    open_section(page, sections, "charts", "Charts", NULL);
    g_string_append_printf(sections->markup, "<div class=charts>\n%s</div></section>\n",
                           figures->str);
}

static void append_view_section(HtmlPage *page, GString *out, const Table *table, const char *name,
                                const char *title)
{
    g_string_append_printf(out, "<section data-part=%s><header>", name);
    html_element(out, "h2", title);
    g_string_append(out, "</header>");
    if (table->subtitle && !table->link)
        html_element(out, "p class=finding", table->subtitle);
    append_body(page, out, table, false);
    append_remarks(out, table, false);
    g_string_append(out, "</section>");
}

static uint32_t store_view(HtmlPage *page, const FunctionView *view)
{
    g_autoptr(GString) markup = g_string_new("<h1");
    g_autofree char *name = display_clean(view->name);
    html_name(markup, name, 2 * HTML_NAME_WIDTH, ELIDE_NAME);
    g_string_append(markup, "</h1>");
    for (uint32_t i = 0; i < view->tables->len; i++) {
        const Table *table = view->tables->pdata[i];
        append_view_section(page, markup, table, table->name, table->title);
    }
    if (view->listing)
        append_view_section(page, markup, view->listing, "disassembly", "Disassembly");
    return html_data_add(page->data, markup);
}

uint32_t html_store_views(HtmlPage *page, const GPtrArray *views)
{
    g_autoptr(GString) index = g_string_new(NULL);
    for (uint32_t i = 0; views && i < views->len; i++) {
        const FunctionView *view = views->pdata[i];
        if (view) {
            g_string_append_printf(index, "%u\t", store_view(page, view));
            html_text(index, view->name);
        }
        g_string_append_c(index, '\n');
    }
    return html_data_add(page->data, index);
}
