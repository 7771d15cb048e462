/* Each point is exact. It is at one end of a range of reuse distances, and the axes are
 * logarithmic. */
#include "reports/charts/miss_curve.h"

#include <inttypes.h>

#include "reports/charts/log_ticks.h"

enum { HEIGHT = 420, LEFT = 96, RIGHT = 40, BOTTOM = 96, MAX_TICKS = 12 };

static void append_point(Chart *chart, const Profile *profile, uint64_t lines)
{
    g_string_append_printf(
        chart->data, "%" PRIu64 "\t%" PRIu64 "\n", lines * profile->reuse.line_size,
        profile->counters.reuse.first_touches + reuse_count_from(&profile->reuse, lines));
}

/* Sizes are labelled as people give them, in powers of two. */
static void append_size_axis(GString *out, uint64_t least, uint64_t most)
{
    static const char *const units[] = {"", "K", "M", "G", "T", "P", "E"};
    const uint32_t first = g_bit_storage(least) - 1, last = g_bit_storage(most) - 1;
    g_string_append_printf(out, "set logscale x 2\nset xrange [%" PRIu64 ".0 : %" PRIu64 ".0]\n",
                           least, most);
    g_string_append(out, "set xtics (");
    for (uint32_t bits = first; bits <= last; bits += (last - first) / MAX_TICKS + 1)
        g_string_append_printf(out, "%s\"%u%s\" %" PRIu64 ".0", bits == first ? "" : ", ",
                               1U << bits % 10, units[bits / 10], UINT64_C(1) << bits);
    g_string_append(out, ")\n");
}

bool charts_miss_curve(Chart *chart, const Labels *labels)
{
    const Profile *profile = labels->profile;
    const ProfileReuse *reuse = &profile->reuse;
    const uint64_t first_touches = profile->counters.reuse.first_touches;
    if (!profile->has[PART_REUSE] || first_touches == 0 || reuse->line_size == 0)
        return false;
    g_string_append(chart->data, "# cache_bytes\tmisses\n");
    uint64_t lines = 1;
    append_point(chart, profile, lines);
    for (uint32_t i = 0; i < reuse->ranges->len; i++) {
        const ProfileReuseRange *range = &g_array_index(reuse->ranges, ProfileReuseRange, i);
        if (range->distance > lines)
            append_point(chart, profile, lines = range->distance);
        if (range->longest >= lines)
            append_point(chart, profile, lines = range->longest + 1);
    }
    /* The curve goes on for a while where it is flat. */
    lines = UINT64_C(2) << MIN(g_bit_storage(lines), 48);
    append_point(chart, profile, lines);

    chart->title = "Misses against cache size";
    chart->height = HEIGHT;
    g_ptr_array_add(chart->notes, g_strdup_printf("A fully associative LRU data cache for each "
                                                  "thread, with lines of %" PRIu64 " bytes",
                                                  reuse->line_size));
    GString *out = chart->commands;
    const uint64_t most = first_touches + reuse_count_from(reuse, 1);
    append_size_axis(out, reuse->line_size, lines * reuse->line_size);
    g_string_append_printf(out,
                           "set logscale y\nset yrange [%" PRIu64 " / 2.0 : %" PRIu64 " * 2.0]\n",
                           first_touches, most);
    charts_append_round_log_ticks(out, "y", (double)first_touches / 2, (double)most * 2);
    g_string_append_printf(
        out,
        "%s"
        "set lmargin at screen %d / width\n"
        "set rmargin at screen 1 - %d / width\n"
        "set bmargin at screen %d / height\n"
        "set xlabel \"Cache size (bytes)\"\n"
        "set ylabel \"Misses\"\n"
        "set grid xtics ytics linetype 1 linecolor rgb 0xe4e4e4\n"
        "plot \\\n    data using 1:2 with lines linewidth 2 linecolor rgb " CHART_BLUE
        " title \"misses\", \\\n    %" PRIu64
        ".0 dashtype 2 linecolor rgb 0x444444 title \"first touches\"\n",
        first_touches > 1 ? "set format y \"%.0s%c\"\n" : "", LEFT, RIGHT, BOTTOM, first_touches);
    return true;
}
