/* Each table becomes a block of lines, its title first, and two narrow blocks may stand side by
 * side. Colour is added last, so that its codes never count towards a width. */
#include "reports/formats/text.h"

#include "reports/document/document.h"
#include "reports/formats/text_grid.h"

enum { INDENT = 2, BLOCK_GAP = 5, NARROWEST = 20, WIDEST_PAIR = 100 };

static void append_styled(GString *out, const Document *document, const TextLine *line, int indent)
{
    static const char *const codes[] = {
        [STYLE_TITLE] = "1",    [STYLE_QUIET] = "2",    [STYLE_SOURCE] = "36",
        [STYLE_WARNING] = "33", [STYLE_ALARM] = "1;31",
    };
    const char *code = document->colour ? codes[line->style] : NULL;
    if (code)
        g_string_append_printf(out, "%*s\033[%sm%s\033[0m", indent, "", code, line->text);
    else
        g_string_append_printf(out, "%*s%s", indent, "", line->text);
}

static GArray *build_block(const Table *table, uint32_t width)
{
    GArray *lines = grid_lines_new();
    g_autofree char *title = display_clean(table->title);
    grid_add_line(lines, STYLE_TITLE, display_elide(title, width ? width : UINT32_MAX, ELIDE_NAME));
    uint32_t room = width ? width - INDENT : 0;
    if (table->subtitle)
        grid_add_paragraph(lines, STYLE_PLAIN, table->subtitle, room);
    if (table->rows->len)
        grid_add_table(lines, table, room);
    else if (table->warnings->len == 0)
        grid_add_paragraph(lines, STYLE_PLAIN, "None.", room);
    for (uint32_t i = 0; i < table->findings->len; i++)
        grid_add_paragraph(lines, STYLE_PLAIN, table->findings->pdata[i], room);
    for (uint32_t i = 0; i < table->remarks->len; i++)
        grid_add_paragraph(lines, STYLE_QUIET, table->remarks->pdata[i], room);
    for (uint32_t i = 0; i < table->warnings->len; i++) {
        g_autofree char *note = g_strconcat("Note: ", table->warnings->pdata[i], NULL);
        grid_add_paragraph(lines, STYLE_WARNING, note, room);
    }
    return lines;
}

/* Appends two blocks side by side, or only `left` if `right` is NULL. */
static void append_blocks(GString *out, const Document *document, const GArray *left,
                          const GArray *right)
{
    uint32_t right_length = right ? right->len : 0;
    uint32_t right_start = right ? INDENT + grid_width(left) + BLOCK_GAP : 0;
    for (uint32_t i = 0; i < MAX(left->len, right_length); i++) {
        uint32_t indent = i ? INDENT : 0, used = 0;
        if (i < left->len) {
            const TextLine *line = &g_array_index(left, TextLine, i);
            append_styled(out, document, line, (int)indent);
            used = indent + display_width(line->text);
        }
        if (i < right_length)
            append_styled(out, document, &g_array_index(right, TextLine, i),
                          (int)(right_start - used + indent));
        g_string_append_c(out, '\n');
    }
}

static void append_paragraph(GString *out, const Document *document, TextStyle style,
                             const char *text)
{
    g_autoptr(GArray) lines = grid_lines_new();
    grid_add_paragraph(lines, style, text, document->width ? document->width - INDENT : 0);
    append_blocks(out, document, lines, NULL);
}

/* Returns the block of table `index` if that may stand to the right of `left` and fits there, and
 * otherwise NULL. */
static GArray *build_neighbour(const Document *document, uint32_t index, const GArray *left)
{
    if (index >= document->tables->len)
        return NULL;
    const Table *table = document->tables->pdata[index],
                *before = document->tables->pdata[index - 1];
    if (g_strcmp0(table->beside, before->name) != 0)
        return NULL;
    g_autoptr(GArray) right = build_block(table, 0);
    uint32_t needed = 2 * INDENT + grid_width(left) + BLOCK_GAP + grid_width(right);
    return needed <= (document->width ? document->width : WIDEST_PAIR) ? g_steal_pointer(&right)
                                                                       : NULL;
}

void formats_text(const Document *requested, GString *out)
{
    Document document = *requested;
    if (document.width)
        document.width = MAX(document.width, NARROWEST);
    g_autofree char *alarm = NULL;
    if (document.incomplete) {
        alarm = g_strconcat("INCOMPLETE RUN: ", document.incomplete, NULL);
        append_paragraph(out, &document, STYLE_ALARM, alarm);
    }
    for (uint32_t i = 0; i < document.tables->len; i++) {
        if (i || alarm)
            g_string_append_c(out, '\n');
        g_autoptr(GArray) left = build_block(document.tables->pdata[i], document.width);
        g_autoptr(GArray) right = build_neighbour(&document, i + 1, left);
        append_blocks(out, &document, left, right);
        i += right != NULL;
    }
    /* The warning of an incomplete run is repeated, as the first line may have scrolled away. */
    bool repeat_alarm = alarm && document.tables->len > 1;
    if (repeat_alarm || document.footer)
        g_string_append_c(out, '\n');
    if (repeat_alarm)
        append_paragraph(out, &document, STYLE_ALARM, alarm);
    if (document.footer)
        append_paragraph(out, &document, STYLE_QUIET, document.footer);
}
