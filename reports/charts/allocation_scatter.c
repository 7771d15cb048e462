/* Draws the accesses of heap blocks against their sizes, on logarithmic axes. Blocks that were
 * never accessed matter most, but zero has no logarithm, so each axis has an extra position for 0
 * before its 1. */
#include "reports/charts/allocation_scatter.h"

#include "reports/charts/chart.h"
#include "reports/profile/schema/order.h"

#include <inttypes.h>

enum { HEIGHT = 460, LEFT = 90, RIGHT = 32, BOTTOM = 84 };

typedef struct {
    uint64_t size, accesses;
} Point;

static int compare_points(gconstpointer left, gconstpointer right)
{
    const Point *a = left, *b = right;
    if (a->size != b->size)
        return ORDER(a->size, b->size);
    return ORDER(a->accesses, b->accesses);
}

/* Puts ticks at the powers of ten around the values. The exponents are Unicode superscripts,
 * because enhanced text is off. */
static void append_axis(GString *out, char axis, uint64_t least, uint64_t most)
{
    static const char *const superscripts[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    int first = 0, last = 1;
    for (uint64_t rest = least; rest >= 10; rest /= 10)
        first++;
    for (uint64_t rest = most; rest >= 10; rest /= 10)
        last++;
    g_autofree char *start = least ? g_strdup_printf("1e%d", first) : g_strdup("zero");
    g_string_append_printf(out, "set logscale %c\nset %crange [%s / 1.5 : 1e%d * 1.5]\n", axis,
                           axis, start, last);
    g_string_append_printf(out, "set %ctics (%s", axis, least ? "" : "\"0\" zero, ");
    for (int power = first; power <= last; power++) {
        if (last <= 4)
            g_string_append_printf(out, "\"1%.*s\"", power, "0000");
        else
            g_string_append_printf(out, "\"10%s%s\"", power >= 10 ? superscripts[power / 10] : "",
                                   superscripts[power % 10]);
        g_string_append_printf(out, " 1e%d%s", power, power < last ? ", " : ")\n");
    }
}

static void append_series(GString *out, const char *condition, const char *style)
{
    g_string_append_printf(out,
                           "    data using (place($1)):(%s ? place($2) : NaN):(marker($3)) \\\n"
                           "        with points pointsize variable %s",
                           condition, style);
}

static void append_commands(GString *out, Point least, Point most)
{
    g_string_append_printf(out,
                           "set lmargin at screen %d / width\n"
                           "set rmargin at screen 1 - %d / width\n"
                           "set bmargin at screen %d / height\n"
                           "set xlabel \"Size of the block (bytes)\"\n"
                           "set ylabel \"Accesses (loads + stores)\"\n"
                           "set grid xtics ytics linetype 1 linecolor rgb 0xe4e4e4\n"
                           "zero = 0.2\n"
                           "place(count) = count > 0 ? count : zero\n"
                           "marker(blocks) = 1 + log10(blocks) / 2\n",
                           LEFT, RIGHT, BOTTOM);
    append_axis(out, 'x', least.size, most.size);
    append_axis(out, 'y', least.accesses, most.accesses);
    g_string_append(out, "plot \\\n");
    if (most.accesses)
        append_series(out, "$2 > 0", "pointtype 6 linecolor rgb " CHART_BLUE " title \"accessed\"");
    if (most.accesses && !least.accesses)
        g_string_append(out, ", \\\n");
    if (!least.accesses)
        append_series(out, "$2 == 0",
                      "pointtype 2 linecolor rgb " CHART_VERMILION " title \"never accessed\"");
    g_string_append_c(out, '\n');
}

bool charts_allocations(Chart *chart, const Labels *labels)
{
    const Profile *profile = labels->profile;
    if (profile->heap.allocations->len == 0)
        return false;
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(Point));
    Point least = {UINT64_MAX, UINT64_MAX}, most = {0, 0};
    for (uint32_t i = 0; i < profile->heap.allocations->len; i++) {
        const ProfileAllocation *block =
            &g_array_index(profile->heap.allocations, ProfileAllocation, i);
        Point point = {block->size, traffic_accesses(&block->traffic)};
        g_array_append_val(points, point);
        least = (Point){MIN(least.size, point.size), MIN(least.accesses, point.accesses)};
        most = (Point){MAX(most.size, point.size), MAX(most.accesses, point.accesses)};
    }
    g_array_sort(points, compare_points);

    g_string_append(chart->data, "# size\taccesses\tblocks\n");
    uint32_t alike = 0, most_alike = 0;
    for (uint32_t i = 0; i < points->len; i++) {
        const Point *point = &g_array_index(points, Point, i);
        alike++;
        if (i + 1 < points->len && compare_points(point, point + 1) == 0)
            continue;
        g_string_append_printf(chart->data, "%" PRIu64 "\t%" PRIu64 "\t%" PRIu32 "\n", point->size,
                               point->accesses, alike);
        most_alike = MAX(most_alike, alike);
        alike = 0;
    }

    g_autofree char *listed = display_quantity(points->len, "block");
    g_autofree char *all = display_count(profile->heap.totals.blocks);
    g_autofree char *largest = display_count(most_alike);
    GString *note = g_string_new(listed);
    if (profile->heap.totals.blocks > points->len)
        g_string_append_printf(note, ", the most accessed of %s", all);
    if (most_alike > 1)
        g_string_append_printf(note, "; larger markers stand for more blocks, up to %s", largest);
    g_ptr_array_add(chart->notes, g_string_free(note, false));
    chart->title = "Allocation size against accesses";
    chart->height = HEIGHT;
    append_commands(chart->commands, least, most);
    return true;
}
