#include "reports/formats/html_notes.h"

#include "reports/formats/html_text.h"

#define GENERAL ""

struct HtmlNotes {
    /* This maps each warning to the markup of a link to its section, or to GENERAL. */
    GHashTable *places;
    GHashTable *remarks;
    GString *general;
    GPtrArray *links; /* This owns the links of `places`, and has each once. */
};

HtmlNotes *html_notes_new(void)
{
    HtmlNotes *notes = g_new(HtmlNotes, 1);
    *notes = (HtmlNotes){g_hash_table_new(g_str_hash, g_str_equal),
                         g_hash_table_new(g_str_hash, g_str_equal), g_string_new(NULL),
                         g_ptr_array_new_with_free_func(g_free)};
    return notes;
}

void html_notes_free(HtmlNotes *notes)
{
    g_hash_table_unref(notes->places);
    g_hash_table_unref(notes->remarks);
    g_string_free(notes->general, true);
    g_ptr_array_unref(notes->links);
    g_free(notes);
}

void html_notes_add_general(HtmlNotes *notes, const GPtrArray *warnings)
{
    for (uint32_t i = 0; i < warnings->len; i++) {
        if (!g_hash_table_insert(notes->places, warnings->pdata[i], (gpointer)GENERAL))
            continue;
        html_text(g_string_append(notes->general, "<li>"), warnings->pdata[i]);
        g_string_append_c(notes->general, '\n');
    }
}

static char *keep_link(HtmlNotes *notes, const char *id, const char *title)
{
    g_autoptr(GString) link = g_string_new(NULL);
    html_link(link, id, title);
    guint at = notes->links->len;
    if (!g_ptr_array_find_with_equal_func(notes->links, link->str, g_str_equal, &at))
        g_ptr_array_add(notes->links, g_strdup(link->str));
    return notes->links->pdata[at];
}

static void append_links(GString *out, const GPtrArray *links)
{
    for (uint32_t i = 0; i < links->len; i++)
        g_string_append(g_string_append(out, i ? ", " : ""), links->pdata[i]);
}

void html_notes_warn(HtmlNotes *notes, GString *out, const GPtrArray *warnings, const char *id,
                     const char *title)
{
    g_autoptr(GString) items = g_string_new(NULL);
    g_autoptr(GPtrArray) elsewhere = g_ptr_array_new();
    for (uint32_t i = 0; i < warnings->len; i++) {
        char *place = g_hash_table_lookup(notes->places, warnings->pdata[i]);
        if (!place) {
            g_hash_table_insert(notes->places, warnings->pdata[i], keep_link(notes, id, title));
            html_element(items, "p", warnings->pdata[i]);
        } else if (*place && !g_ptr_array_find(elsewhere, place, NULL)) {
            g_ptr_array_add(elsewhere, place);
        }
    }
    if (items->len)
        g_string_append_printf(out, "<div class=note>%s</div>", items->str);
    if (elsewhere->len) {
        append_links(g_string_append(out, "<p class=remark>See the notes under "), elsewhere);
        g_string_append(out, ".</p>");
    }
}

bool html_notes_is_new(HtmlNotes *notes, const char *remark)
{
    return g_hash_table_add(notes->remarks, (gpointer)remark);
}

uint32_t html_notes_count(const HtmlNotes *notes)
{
    return g_hash_table_size(notes->places);
}

void html_notes_write(const HtmlNotes *notes, GString *out)
{
    if (html_notes_count(notes) == 0)
        return;
    g_string_append(out, "\n<div id=notes class=note>");
    if (notes->general->len)
        g_string_append_printf(out, "<b>Notes</b><ul>\n%s</ul>", notes->general->str);
    if (notes->links->len) {
        g_string_append_printf(out, "<p>There are %snotes under ",
                               notes->general->len ? "further " : "");
        append_links(out, notes->links);
        g_string_append(out, ".</p>");
    }
    g_string_append(out, "</div>");
}
