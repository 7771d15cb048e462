/* Draws a heat map of the hottest structs, to scale, with a row for each cache line. In the plot, x
 * is in bytes from the start of a line, and y is in pixels from the top. */
#include "reports/charts/field_heat_map.h"

#include "reports/charts/chart.h"
#include "reports/charts/gnuplot_text.h"
#include "reports/profile/schema/order.h"
#include "reports/struct_layout/heat.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MOST_STRUCTS = 6,
    MOST_ROWS = 16, /* One struct shows at most this many cache lines. */
    /* The colours span this many whole decades. With more, cold fields would look warm. */
    DECADES = 2,
    TITLE_PITCH = 36,
    ROW_PITCH = 38,
    ROW_HEIGHT = 34,
    SKIP_PITCH = 18,
    LEFT = 80,
    RIGHT = 30,
    BOTTOM = 132,
    LONGEST_TITLE = 56,
    SMALL_FONT = 10,
    SHORTEST_ELIDED = 7,
    LARGEST_LINE = 1 << 16,
};

/* A box is one field. A member that holds an array of structs is a single box, because its fields
 * recur all through it. */
typedef struct {
    const char *name;
    uint64_t start, end; /* These are in bits. */
    uint64_t accesses;
    bool is_incomplete, in_variant; /* These are as in ProfileField. */
} Box;

typedef struct {
    Chart *chart;
    /* `least` and `most` are the extremes among the accessed boxes drawn so far. */
    uint64_t line_bits, least, most;
    uint32_t top; /* The next row is drawn at this height. */
    bool has_union, has_variants, has_unknown;
    GPtrArray *joined_names;
} Map;

/* The cap keeps the arithmetic on a damaged profile's numbers within 64 bits. */
static uint64_t bits_of(uint64_t bytes)
{
    return 8 * MIN(bytes, UINT64_C(1) << 56);
}

static void add_box(GArray *boxes, const Map *map, Box box)
{
    /* A flexible array gets the rest of its line. */
    if (box.end == box.start)
        box.end += map->line_bits - box.start % map->line_bits;
    g_array_append_val(boxes, box);
}

static int coldest_first(gconstpointer left, gconstpointer right)
{
    const Box *a = left, *b = right;
    return ORDER_BY_TWO(a->accesses, b->accesses, a->end - a->start, b->end - b->start);
}

/* A union's short member may have a few accesses of its own, besides those of the long one around
 * it. Such a box would hide the long one's name, and show nothing in its place. Returns the long
 * one, or NULL. */
static Box *find_alike(GArray *boxes, uint32_t index)
{
    enum { ALIKE_PERCENT = 10 };
    const Box *box = &g_array_index(boxes, Box, index);
    for (uint32_t i = index; i-- > 0;) {
        Box *below = &g_array_index(boxes, Box, i);
        if (box->accesses - below->accesses > box->accesses / 100 * ALIKE_PERCENT)
            break;
        if (below->start <= box->start && box->end <= below->end)
            return below;
    }
    return NULL;
}

/* Returns the boxes in drawing order, coldest first, so that a union's hottest member comes out on
 * top. Among equals, that is the first of the longest. */
static GArray *gather_boxes(Map *map, const GArray *fields, const LayoutHeat *heat)
{
    const GArray *members = heat->layout->members;
    bool *is_whole = g_new0(bool, members->len + 1);
    for (uint32_t i = 0; i < fields->len; i++) {
        const ProfileField *field = &g_array_index(fields, ProfileField, i);
        if (field->layout == heat->index && field->member < members->len)
            is_whole[field->member] |= strstr(field->field, "[].") != NULL;
    }
    GArray *boxes = g_array_new(false, false, sizeof(Box));
    for (uint32_t i = 0; i < members->len; i++) {
        const ProfileMember *member = &g_array_index(members, ProfileMember, i);
        const uint64_t start = bits_of(member->offset);
        if (is_whole[i])
            add_box(boxes, map,
                    (Box){member->name ? member->name : "", start, start + bits_of(member->size),
                          heat_accesses(&heat->members[i]), layout_heat_is_incomplete(heat, i)});
    }
    for (uint32_t i = 0; i < fields->len; i++) {
        const ProfileField *field = &g_array_index(fields, ProfileField, i);
        if (field->layout != heat->index || field->member >= members->len ||
            is_whole[field->member])
            continue;
        const uint64_t start = bits_of(field->offset) + field->bit_offset;
        map->has_union |= field->in_union && !field->in_variant;
        const uint64_t length = field->bit_size ? field->bit_size : bits_of(field->size);
        add_box(boxes, map,
                (Box){field->field, start, start + length, heat_accesses(&field->heat),
                      field->is_incomplete, field->in_variant});
    }
    g_free(is_whole);
    g_array_sort(boxes, coldest_first);
    for (uint32_t i = boxes->len; i-- > 0;) {
        const Box *box = &g_array_index(boxes, Box, i);
        Box *alike = find_alike(boxes, i);
        if (!alike)
            continue;
        /* One variant's name alone would claim that the enum had that variant. */
        if (box->in_variant && box->accesses > 0) {
            char *names = field_names_join(alike->name, box->name);
            g_ptr_array_add(map->joined_names, names);
            alike->name = names;
        }
        alike->is_incomplete |= box->is_incomplete;
        g_array_remove_index(boxes, i);
    }
    return boxes;
}

static int compare_numbers(gconstpointer left, gconstpointer right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return ORDER(a, b);
}

static void add_line(GArray *lines, uint64_t number)
{
    for (uint32_t i = 0; i < lines->len; i++)
        if (g_array_index(lines, uint64_t, i) == number)
            return;
    if (lines->len < MOST_ROWS)
        g_array_append_val(lines, number);
}

/* Chooses the cache lines to draw: all those of a small struct and, for a large one, those where
 * the hottest boxes start and end. */
static GArray *choose_lines(const Map *map, const GArray *boxes, uint64_t last_line)
{
    GArray *lines = g_array_new(false, false, sizeof(uint64_t));
    for (uint64_t line = 0; last_line < MOST_ROWS && line <= last_line; line++)
        add_line(lines, line);
    for (uint32_t i = boxes->len; i-- > 0;) {
        const Box *box = &g_array_index(boxes, Box, i);
        add_line(lines, box->start / map->line_bits);
        add_line(lines, (box->end - 1) / map->line_bits);
    }
    g_array_sort(lines, compare_numbers);
    return lines;
}

static bool is_covered(const GArray *boxes, uint32_t index)
{
    const Box *box = &g_array_index(boxes, Box, index);
    for (uint32_t i = index + 1; i < boxes->len; i++) {
        const Box *above = &g_array_index(boxes, Box, i);
        if (above->start < box->end && box->start < above->end)
            return true;
    }
    return false;
}

/* Appends a tab and the text, which is empty if there is no room for it. */
static void append_caption(GString *out, const char *text, uint32_t room, Elision elision)
{
    g_autofree char *clean = charts_clean(text);
    const bool fits =
        display_width(clean) <= room || (elision != ELIDE_NEVER && room >= SHORTEST_ELIDED);
    charts_append_name(g_string_append_c(out, '\t'), fits ? text : "", MAX(room, SHORTEST_ELIDED),
                       elision);
}

/* Draws the part of the box that lies in the cache line starting at bit `base`. */
static void draw(Map *map, const Box *box, uint64_t base, bool is_struct, bool is_named)
{
    if (box->end <= base || box->start >= base + map->line_bits)
        return;
    const uint64_t from = MAX(box->start, base) - base, to = MIN(box->end - base, map->line_bits);
    const double pixels =
        (double)(to - from) / (double)map->line_bits * (CHART_WIDTH - LEFT - RIGHT);
    const uint32_t room = is_named ? (uint32_t)(MAX(pixels - 2, 0) / (CHART_CHARACTER_WIDTH *
                                                                      SMALL_FONT / CHART_FONT_SIZE))
                                   : 0;
    g_autofree char *count = display_count(box->accesses);
    g_autofree char *caption = g_strconcat(box->is_incomplete ? "≥ " : "", count, NULL);
    const bool is_unknown = box->is_incomplete && box->accesses == 0;
    map->has_unknown |= is_unknown;
    map->has_variants |= box->in_variant && box->accesses > 0 && strchr(box->name, '|');
    const char *kind = is_unknown ? "unknown" : "field";
    GString *out = map->chart->data;
    g_string_append_printf(out, "%u\t%" PRIu64 "\t%" PRIu64 "\t%s\t%" PRIu64, map->top, from, to,
                           is_struct ? "struct" : kind, box->accesses);
    append_caption(out, box->name, room, ELIDE_START);
    append_caption(out, is_unknown ? "" : caption, room, ELIDE_NEVER);
    g_string_append_c(out, '\n');
    if (box->accesses) {
        map->least = MIN(map->least, box->accesses);
        map->most = MAX(map->most, box->accesses);
    }
}

static void mark_skip(Map *map, uint64_t lines)
{
    if (lines == 0)
        return;
    g_autofree char *count = display_quantity(lines, "line");
    g_string_append_printf(
        map->chart->commands,
        "set label \"... %s not shown\" at graph 0.5, first %u center textcolor rgb 0x444444\n",
        count, map->top + SKIP_PITCH / 2 - 2);
    map->top += SKIP_PITCH;
}

static void add_struct(Map *map, const GArray *fields, const LayoutHeat *heat)
{
    GString *commands = map->chart->commands;
    g_autofree char *size = display_quantity(heat->layout->size, "byte");
    g_autofree char *accesses = display_count(heat_accesses(&heat->total));
    map->top += TITLE_PITCH;
    charts_append_name(g_string_append(commands, "set label "), heat->layout->name, LONGEST_TITLE,
                       ELIDE_NAME);
    g_string_append_printf(
        commands,
        " at 0, %u font \"monospace Bold,%d\"\n"
        "set label \"%s; accesses: %s\" at graph 1, first %u right textcolor rgb 0x444444\n",
        map->top - 12, CHART_FONT_SIZE, size, accesses, map->top - 12);

    const Box whole = {"", 0, bits_of(MAX(heat->layout->size, 1))};
    const uint64_t last_line = (whole.end - 1) / map->line_bits;
    g_autoptr(GArray) boxes = gather_boxes(map, fields, heat);
    g_autoptr(GArray) lines = choose_lines(map, boxes, last_line);
    uint64_t next = 0;
    for (uint32_t i = 0; i < lines->len; i++) {
        const uint64_t line = g_array_index(lines, uint64_t, i), base = line * map->line_bits;
        mark_skip(map, line - next);
        next = line + 1;
        g_autofree char *offset = display_count(base / 8);
        g_string_append_printf(commands, "set label \"%s\" at 0, %u right offset -0.7, 0\n", offset,
                               map->top + ROW_HEIGHT / 2);
        draw(map, &whole, base, true, false);
        for (uint32_t k = 0; k < boxes->len; k++)
            draw(map, &g_array_index(boxes, Box, k), base, false, !is_covered(boxes, k));
        map->top += ROW_PITCH;
    }
    mark_skip(map, next > last_line ? 0 : last_line + 1 - next);
}

/* The colours are ColorBrewer's YlOrRd, which darkens steadily and so can be read without telling
 * hues apart. */
static void append_scale(GString *out, const Map *map)
{
    const double top = MAX(log10((double)MAX(map->most, 1)), 1);
    const int last = (int)top, first = MAX(last - DECADES, 0);
    const bool is_clipped = log10((double)map->least) < first;
    g_autofree char *top_text = display_decimal(top, 4);
    g_string_append_printf(
        out,
        "set palette defined (0 \"#ffffb2\", 1 \"#fecc5c\", 2 \"#fd8d3c\", 3 \"#f03b20\", 4 "
        "\"#bd0026\")\n"
        "top = %s + 0.0001\n"
        "bottom = %d\n"
        "set cbrange [bottom : top]\n"
        "heat(accesses) = accesses > 0 ? log10(accesses) : NaN\n"
        "ink(accesses) = accesses > 0 && log10(accesses) > 0.3 * bottom + 0.7 * top ? 0xffffff : "
        "0\n"
        "set colorbox horizontal user origin 0.15, 58 / height size 0.7, 12 / height\n"
        "set label \"Accesses\" at screen 0.14, 64 / height right\n"
        "set cbtics (",
        top_text, first);
    for (int power = last; power >= first; power--) {
        g_autofree char *count =
            power <= 18 ? display_count((uint64_t)pow(10, power)) : g_strdup("");
        g_string_append_printf(out, "%s\"%s%s\" %d", power == last ? "" : ", ",
                               power == first && is_clipped ? "≤ " : "", count, power);
    }
    g_string_append(out, ")\n");
}

static void append_plot(GString *out, const Map *map)
{
    const uint64_t line_size = map->line_bits / 8;
    append_scale(out, map);
    g_string_append_printf(out,
                           "set lmargin at screen %d / width\n"
                           "set rmargin at screen 1 - %d / width\n"
                           "set bmargin at screen %d / height\n"
                           "set border 1\n"
                           "unset ytics\n"
                           "set xlabel \"Offset in the cache line (bytes)\"\n"
                           "set xrange [0 : %" PRIu64 "]\n"
                           "set xtics %" PRIu64 " format \"%%.0f\"\n"
                           "set yrange [%u : 0]\n"
                           "row = %d\n"
                           "small = \"monospace,%d\"\n",
                           LEFT, RIGHT, BOTTOM, line_size, MAX(line_size / 8, 1), map->top + 4,
                           ROW_HEIGHT, SMALL_FONT);
    g_string_append(
        out,
        "middle(shown, from, to) = shown ? (from + to) / 16 : NaN\n"
        "plot \\\n"
        "    data using (middle(strcol(4) eq \"struct\", $2, $3)):1:($2 / 8):($3 / 8):1:($1 + row) "
        "\\\n"
        "        with boxxyerror fillstyle empty linecolor rgb 0x444444 title \"hole or padding\", "
        "\\\n"
        "    data using (middle(strcol(4) eq \"field\" && $5 == 0, $2, $3)):1:($2 / 8):($3 / "
        "8):1:($1 + row) \\\n"
        "        with boxxyerror fillstyle solid border rgb 0x444444 fillcolor rgb 0xcfd8e0 \\\n"
        "        title \"never accessed\", \\\n");
    if (map->has_unknown)
        g_string_append(out, "    data using (middle(strcol(4) eq \"unknown\", $2, $3)):1:($2 / "
                             "8):($3 / 8):1:($1 + row) \\\n"
                             "        with boxxyerror fillstyle solid border rgb 0x444444 "
                             "fillcolor rgb 0xb79fdb \\\n"
                             "        title \"unknown\", \\\n");
    g_string_append(
        out,
        "    data using (middle($5 > 0, $2, $3)):1:($2 / 8):($3 / 8):1:($1 + row):(heat($5)) \\\n"
        "        with boxxyerror fillstyle solid border rgb 0x444444 fillcolor palette notitle, "
        "\\\n"
        "    data using (middle(1, $2, $3)):($1 + 0.3 * row):6:(ink($5)) \\\n"
        "        with labels font small textcolor rgb variable notitle, \\\n"
        "    data using (middle($5 > 0, $2, $3)):($1 + 0.72 * row):7:(ink($5)) \\\n"
        "        with labels font small textcolor rgb variable notitle\n");
}

bool charts_fields(Chart *chart, const Labels *labels)
{
    const uint64_t line_size = labels->profile->objects.working_set.line_size;
    g_autoptr(GArray) heats = layout_heat_gather(labels->profile);
    if (heats->len == 0 || line_size == 0 || line_size > LARGEST_LINE)
        return false;
    g_autoptr(GPtrArray) joined_names = g_ptr_array_new_with_free_func(g_free);
    Map map = {chart, 8 * line_size, .least = UINT64_MAX, .joined_names = joined_names};
    const uint32_t shown = MIN(heats->len, MOST_STRUCTS);
    g_string_append(chart->data, "# top\tfrom bit\tto bit\tkind\taccesses\tname\tcaption\n");
    for (uint32_t i = 0; i < shown; i++)
        add_struct(&map, labels->profile->fields.rows, &g_array_index(heats, LayoutHeat, i));
    append_plot(chart->commands, &map);

    g_autofree char *count = display_count(heats->len);
    g_ptr_array_add(
        chart->notes,
        g_strdup("Each row is a cache line of a struct that starts on a line's boundary"));
    if (map.has_union)
        g_ptr_array_add(
            chart->notes,
            g_strdup("Of a union's fields that have the same bytes, only the first is named"));
    if (map.has_variants)
        g_ptr_array_add(
            chart->notes,
            g_strdup(
                "A box may count for several variants of an enum; the table of fields names all"));
    if (shown < heats->len)
        g_ptr_array_add(chart->notes,
                        g_strdup_printf("The %u most accessed of %s structs", shown, count));
    chart->title = "Field heat map";
    chart->height = map.top + 4 + BOTTOM;
    return true;
}
