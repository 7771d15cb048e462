/* Draws accesses by offset for the most accessed objects. Each object has a panel with its own
 * scales. The panels share one plot, in which x runs from 0 to 1 and y is in pixels from the
 * top. */
#include "reports/charts/offsets.h"

#include "reports/charts/chart.h"
#include "reports/charts/gnuplot_text.h"
#include "reports/profile/schema/order.h"

#include <inttypes.h>

enum {
    MOST_PANELS = 6,
    PANEL_PITCH = 128,
    TITLE_MIDDLE = 12, /* This and the next two are measured from a panel's top. */
    PEAK = 26,
    BASE = 100,
    LEFT = 120,
    RIGHT = 60,
    BOTTOM = 52,
    LONGEST_NAME = 40,
    TICK_STEPS = 4,
    LARGEST_STRUCT = 1024,
};

static bool is_in(const ProfileObject *object, const char *area)
{
    return g_strcmp0(object->area, area) == 0;
}

static int heap_and_hottest_first(gconstpointer left, gconstpointer right)
{
    const ProfileObject *a = *(ProfileObject *const *)left, *b = *(ProfileObject *const *)right;
    if (is_in(a, "heap") != is_in(b, "heap"))
        return is_in(a, "heap") ? -1 : 1;
    const uint64_t first = traffic_accesses(&a->traffic), second = traffic_accesses(&b->traffic);
    return ORDER(second, first);
}

static void append_count_label(GString *out, uint64_t count)
{
    g_autofree char *text = display_count(count);
    g_string_append_printf(out, "set label \"%s\" at ", text);
}

static void append_axes(GString *out, uint32_t top, uint64_t extent, uint64_t peak)
{
    g_string_append_printf(out,
                           "set arrow from 0, %u to 1, %u nohead front\n"
                           "set arrow from 0, %u to 0, %u nohead front\n",
                           top + BASE, top + BASE, top + BASE, top + PEAK);
    append_count_label(out, peak);
    g_string_append_printf(out, "0, %u right offset -0.7, 0\n", top + PEAK + 4);
    /* Small objects are usually structs, so their ticks are at multiples of a power of two, as
     * fields are. */
    uint64_t step = extent > LARGEST_STRUCT ? extent / TICK_STEPS : 1;
    while (extent / step > TICK_STEPS)
        step *= 2;
    const uint64_t steps = MAX(extent / step + (extent % step > step / 2), 1);
    for (uint64_t i = 0; i <= steps; i++) {
        const uint64_t offset = i == steps ? extent : step * i;
        g_autofree char *x = display_decimal((double)offset / (double)extent, 4);
        append_count_label(out, offset);
        g_string_append_printf(out, "%s, %u center\nset arrow from %s, %u rto 0, 4 nohead\n", x,
                               top + BASE + 13, x, top + BASE);
    }
}

static void append_title(GString *out, const Labels *labels, const ProfileObject *object,
                         uint32_t top)
{
    g_autofree char *name = labels_object(labels, object);
    g_autofree char *accesses = display_count(traffic_accesses(&object->traffic));
    g_autofree char *blocks = display_count(object->blocks);
    g_autofree char *width =
        display_quantity(g_array_index(object->ranges, ProfileRange, 0).size, "byte");
    g_string_append(out, "set label ");
    charts_append_name(out, name, LONGEST_NAME, ELIDE_END);
    g_string_append_printf(out, " at 0, %u font \"monospace Bold,%d\"\n", top + TITLE_MIDDLE,
                           CHART_FONT_SIZE);
    g_string_append_printf(out, "set label \"%s in all", accesses);
    if (object->blocks > 1)
        g_string_append_printf(out, ", over %s blocks", blocks);
    g_string_append_printf(out, "; %s per bar\" at 1, %u right textcolor rgb 0x444444\n", width,
                           top + TITLE_MIDDLE);
}

static void add_panel(Chart *chart, const Labels *labels, const ProfileObject *object,
                      uint32_t panel)
{
    uint64_t extent = MAX(object->size, 1), peak = 1;
    for (uint32_t i = 0; i < object->ranges->len; i++) {
        const ProfileRange *range = &g_array_index(object->ranges, ProfileRange, i);
        if (range->offset >= extent)
            extent = range->offset + MAX(range->size, 1);
        peak = MAX(peak, heat_accesses(&range->heat));
    }
    for (uint32_t i = 0; i < object->ranges->len; i++) {
        const ProfileRange *range = &g_array_index(object->ranges, ProfileRange, i);
        g_string_append_printf(chart->data,
                               "%u\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64
                               "\t%" PRIu64 "\n",
                               panel, range->offset, MIN(range->offset + range->size, extent),
                               range->heat.loads, range->heat.stores, extent, peak);
    }
    append_title(chart->commands, labels, object, panel * PANEL_PITCH);
    append_axes(chart->commands, panel * PANEL_PITCH, extent, peak);
}

static void append_plot(GString *out, uint32_t panels)
{
    g_string_append_printf(
        out,
        "set lmargin at screen %d / width\n"
        "set rmargin at screen 1 - %d / width\n"
        "set bmargin at screen %d / height\n"
        "unset border\n"
        "unset tics\n"
        "set label \"Offset in the object (bytes)\" at graph 0.5, screen %d / height center\n"
        "set label \"Accesses\" at screen 16 / width, graph 0.5 center rotate\n"
        "set xrange [0 : 1]\n"
        "set yrange [%u : 0]\n"
        "level(panel, share) = %d * panel + %d - %d * share\n"
        "set style fill solid border\n"
        "plot \\\n"
        "    data using ($4 > 0 ? $2 / $6 : NaN):(level($1, 0)):($2 / $6):($3 / $6):\\\n"
        "        (level($1, 0)):(level($1, $4 / $7)) \\\n"
        "        with boxxyerror linewidth 0.5 linecolor rgb " CHART_BLUE " title \"loads\", \\\n"
        "    data using ($5 > 0 ? $2 / $6 : NaN):(level($1, 0)):($2 / $6):($3 / $6):\\\n"
        "        (level($1, $4 / $7)):(level($1, ($4 + $5) / $7)) \\\n"
        "        with boxxyerror linewidth 0.5 linecolor rgb " CHART_ORANGE " title \"stores\"\n",
        LEFT, RIGHT, BOTTOM, BOTTOM - 8, panels * PANEL_PITCH, PANEL_PITCH, BASE, BASE - PEAK);
}

bool charts_offsets(Chart *chart, const Labels *labels)
{
    const GArray *all = labels->profile->objects.rows;
    g_autoptr(GPtrArray) objects = g_ptr_array_new();
    for (uint32_t i = 0; i < all->len; i++) {
        ProfileObject *object = &g_array_index(all, ProfileObject, i);
        if (object->ranges && object->ranges->len &&
            (is_in(object, "heap") || is_in(object, "globals")))
            g_ptr_array_add(objects, object);
    }
    if (objects->len == 0)
        return false;
    g_ptr_array_sort(objects, heap_and_hottest_first);
    const uint32_t panels = MIN(objects->len, MOST_PANELS);
    g_string_append(chart->data, "# panel\tfrom\tto\tloads\tstores\textent\tpeak\n");
    for (uint32_t i = 0; i < panels; i++)
        add_panel(chart, labels, objects->pdata[i], i);
    append_plot(chart->commands, panels);
    if (panels < objects->len) {
        g_autofree char *count = display_count(objects->len);
        g_ptr_array_add(chart->notes,
                        g_strdup_printf("%u of %s objects: the heap's most accessed, then globals",
                                        panels, count));
    }
    g_ptr_array_add(chart->notes,
                    g_strdup("Each access is counted at the offset of its first byte"));
    chart->title = "Accesses by offset";
    chart->height = panels * PANEL_PITCH + BOTTOM;
    return true;
}
