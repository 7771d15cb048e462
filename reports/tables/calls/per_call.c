#include "reports/tables/calls/per_call.h"

#include <inttypes.h>
#include <math.h>

enum { HISTOGRAM_ROWS = 12, BAR_WIDTH = 30 };

static const char *const count_names[PER_CALL_COUNT] = {"instructions", "accesses", "flops"};
static const char *const count_titles[PER_CALL_COUNT] = {"Instructions", "Accesses", "FLOPs"};

static const ProfileBin *bin_at(const ProfileDistribution *distribution, uint32_t index)
{
    return &g_array_index(distribution->histogram, ProfileBin, index);
}

/* Returns whether instructions were counted that belong to no call that ended. */
static bool has_rest(const Profile *profile)
{
    const ProfileDistribution *of = &profile->call_details.per_call.of[PER_CALL_INSTRUCTIONS];
    const uint64_t sum = distribution_sum(of);
    return profile->call_details.per_call.calls < profile->calls ||
           profile->totals.instructions > sum + (of->is_rounded ? sum >> (PER_CALL_BITS - 1) : 0);
}

/* The totals also have what belongs to no finished call, so they only stand in for rounded values.
 */
static Cell mean_of(const Profile *profile, PerCallId id)
{
    const ProfilePerCall *per_call = &profile->call_details.per_call;
    const ProfileDistribution *distribution = &per_call->of[id];
    const uint64_t totals[PER_CALL_COUNT] = {profile->totals.instructions,
                                             traffic_accesses(&profile->totals.traffic),
                                             profile->totals.flops};
    if (distribution->is_rounded)
        return cell_if(!has_rest(profile), cell_ratio(totals[id], per_call->calls));
    return cell_ratio(distribution_sum(distribution), per_call->calls);
}

static void remark_on_calls(Table *table, const Profile *profile)
{
    const ProfilePerCall *per_call = &profile->call_details.per_call;
    bool is_rounded = false;
    for (PerCallId id = 0; id < PER_CALL_COUNT; id++)
        is_rounded |= per_call->of[id].is_rounded;
    if (is_rounded)
        table_warn(table,
                   "The calls had more than 4,096 different costs, so medians and histograms "
                   "are rounded down, by less than 1%%.");
    if (per_call->calls < profile->calls) {
        g_autofree char *calls = display_quantity(profile->calls - per_call->calls, "call");
        table_warn(table, "This leaves out %s that had not ended.", calls);
    } else if (per_call->calls > 0 && has_rest(profile)) {
        table_warn(table, "A call has only its own thread's counts, so this leaves out the work of "
                          "other threads.");
    }
}

/* The calls of several threads begin in another order in each run. */
static bool has_repeatable_numbers(const Profile *profile)
{
    uint32_t callers = 0;
    for (uint32_t i = 0; i < profile->threads->len; i++)
        callers += g_array_index(profile->threads, ProfileThread, i).calls > 0;
    return profile->run.summed <= 1 && callers <= 1;
}

static void tables_per_call(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "count"},
        {.title = "Count"},
        {.key = "min", .title = "Least"},
        {.key = "median", .title = "Median"},
        {.key = "mean"},
        {.title = "Mean"},
        {.key = "max", .title = "Most"},
        {.key = "worst_call", .title = "In call"},
    };
    const Profile *profile = labels->profile;
    const ProfilePerCall *per_call = &profile->call_details.per_call;
    TABLE_SET_COLUMNS(table, columns);
    for (PerCallId id = 0; per_call->calls > 0 && id < PER_CALL_COUNT; id++) {
        const ProfileDistribution *of = &per_call->of[id];
        const Cell mean = mean_of(profile, id);
        TABLE_ADD(table, cell_text(count_names[id]), cell_text(count_titles[id]),
                  cell_count(of->min), cell_count(of->median), mean,
                  mean.real < 100 ? mean : cell_count((uint64_t)llround(mean.real)),
                  cell_count(of->max), cell_if(of->min < of->max, cell_number(of->worst_call)));
    }
    remark_on_calls(table, profile);
    const ProfileDistribution *instructions = &per_call->of[PER_CALL_INSTRUCTIONS];
    if (instructions->min < instructions->max && has_repeatable_numbers(profile))
        table_remark(table, "--skip-calls %" PRIu64 " --calls 1 counts the worst call alone.",
                     instructions->worst_call - 1);
}

static bool has_unequal_calls(const Labels *labels)
{
    const Profile *profile = labels->profile;
    const ProfileDistribution *of = &profile->call_details.per_call.of[PER_CALL_INSTRUCTIONS];
    return (profile->run.functions->len > 0 || profile->run.from) && of->min < of->max;
}

/* Returns the row of the histogram in which a bin lies. Costs that differ manyfold get ranges that
 * grow by a factor. */
static uint32_t row_of(const ProfileDistribution *distribution, uint32_t index)
{
    const uint32_t count = distribution->histogram->len;
    if (count <= HISTOGRAM_ROWS)
        return index;
    const double least = (double)bin_at(distribution, 0)->value + 1;
    const double most = (double)bin_at(distribution, count - 1)->value + 1;
    const double value = (double)bin_at(distribution, index)->value + 1;
    const double position = most > 100 * least ? log(value / least) / log(most / least)
                                               : (value - least) / MAX(most - least, 1);
    return MIN((uint32_t)(position * HISTOGRAM_ROWS), HISTOGRAM_ROWS - 1);
}

static void add_histogram(Table *table, const ProfilePerCall *per_call, PerCallId id)
{
    const ProfileDistribution *distribution = &per_call->of[id];
    struct {
        uint64_t from, to, calls;
    } rows[HISTOGRAM_ROWS] = {0};
    uint64_t most = 0;
    for (uint32_t i = 0; i < distribution->histogram->len; i++) {
        const ProfileBin *bin = bin_at(distribution, i);
        typeof(*rows) *row = &rows[MIN(row_of(distribution, i), HISTOGRAM_ROWS - 1)];
        row->to = i + 1 < distribution->histogram->len ? bin->value : distribution->max;
        row->from = row->calls ? row->from : MAX(bin->value, distribution->min);
        row->calls += bin->calls;
        most = MAX(most, row->calls);
    }
    for (typeof(*rows) *row = rows; row < rows + HISTOGRAM_ROWS; row++) {
        if (row->calls == 0)
            continue;
        const double length = ceil(BAR_WIDTH * (double)row->calls / (double)most);
        TABLE_ADD(table, cell_text(count_names[id]), cell_text(count_titles[id]),
                  cell_count(row->from), cell_count(MAX(row->from, row->to)),
                  cell_count(row->calls), cell_share(row->calls, per_call->calls),
                  cell_text(table_keep(table, g_strnfill((size_t)length, '#'))));
    }
}

static void tables_histogram(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "count"},
        {.title = "Count"},
        {.key = "from", .title = "From"},
        {.key = "to", .title = "To"},
        {.key = "calls", .title = "Calls"},
        {.key = "percent", .title = "Share"},
        {.title = "Histogram", .bar = true, .sorted_by = "calls"},
    };
    const ProfilePerCall *per_call = &labels->profile->call_details.per_call;
    TABLE_SET_COLUMNS(table, columns);
    for (PerCallId id = 0; id < PER_CALL_COUNT; id++)
        if (per_call->of[id].max > 0)
            add_histogram(table, per_call, id);
    remark_on_calls(table, labels->profile);
}

static void tables_stack(Table *table, const Labels *labels)
{
    static const Column columns[] = {
        {.key = "depth_bytes", .title = "Depth"},
        {.key = "bytes", .title = "Bytes"},
        {.key = "frames", .title = "Frames"},
        {.key = "function", .title = "Function", .elision = ELIDE_NAME},
        LINE_COLUMNS,
        {.title = "Next call at", .elision = ELIDE_START},
    };
    const ProfileCallDetails *details = &labels->profile->call_details;
    TABLE_SET_COLUMNS(table, columns);
    uint64_t depth = 0;
    for (uint32_t i = 0; i < details->stack_peak_calls->len; i++) {
        const ProfileStackFrames *row =
            &g_array_index(details->stack_peak_calls, ProfileStackFrames, i);
        depth += row->bytes;
        TABLE_ADD(table, cell_count(depth), cell_count(row->bytes), cell_count(row->frames),
                  cell_link(cell_text(row->function ? row->function : OTHER_CALLS),
                            labels_find_function(labels, row->function, PROFILE_NONE, row->file)),
                  LINE_CELLS(labels, row),
                  cell_text(table_keep(table, labels_line(labels, row->file, row->line))));
    }
    g_autofree char *peak = display_quantity(details->stack_peak_bytes, "byte");
    table->subtitle = table_printf(table, "%s below the stack pointer at the region's entry", peak);
}

const TableKind per_call_tables[] = {
    {"per_call", "Cost of each call", tables_per_call, PART_EACH_CALL, has_unequal_calls,
     .never_cut = true},
    {"histogram", "Calls by their cost", tables_histogram, PART_EACH_CALL, .never_cut = true},
    {"stack", "The stack at its peak", tables_stack, PART_EACH_CALL, .never_cut = true},
    {0},
};
