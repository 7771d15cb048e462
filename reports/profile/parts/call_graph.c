#include "reports/profile/parts/call_graph.h"

#include "reports/profile/schema/keys.h"
#include "reports/profile/schema/merger.h"
#include "reports/profile/schema/order.h"

const ProfilePart call_graph_part = {
    .name = "calls",
    .option = "--counts-only",
    .is_default = true,
    .marker = "call_edges",
};

static const SchemaField context_cost_keys[] = {
    MEMBER(COUNT, ContextCost, instructions),
    MEMBER(COUNT, ContextCost, loads),
    MEMBER(COUNT, ContextCost, stores),
    MEMBER(COUNT, ContextCost, flops),
};
static const Schema context_cost_schema = SCHEMA(ContextCost, context_cost_keys);

static const SchemaField context_keys[] = {
    INDEX(ProfileContext, parent, "call_tree", KEY, .is_earlier = true),
    INDEX(ProfileContext, function, "functions", KEY),
    MEMBER(COUNT, ProfileContext, calls),
    GROUP(ProfileContext, self, &context_cost_schema),
    MEMBER(OBJECT, ProfileContext, inclusive, .schema = &context_cost_schema),
};
static const Schema context_schema = SCHEMA(ProfileContext, context_keys);

static int compare_bins(gconstpointer left, gconstpointer right)
{
    const ProfileBin *a = left, *b = right;
    return ORDER(a->value, b->value);
}

static const SchemaField bin_keys[] = {
    MEMBER(COUNT, ProfileBin, value, KEY),
    MEMBER(COUNT, ProfileBin, calls),
};
static const Schema bin_schema = SCHEMA(ProfileBin, bin_keys);

/* Sorting would spoil the merger's index of the rows, so this sorts a copy. */
static uint64_t find_median(const ProfileDistribution *distribution)
{
    g_autoptr(GArray) sorted = g_array_copy(distribution->histogram);
    g_array_sort(sorted, compare_bins);
    const ProfileBin *bins = (const ProfileBin *)(void *)sorted->data;
    uint64_t calls = 0, passed = 0;
    for (uint32_t i = 0; i < sorted->len; i++)
        calls += bins[i].calls;
    for (uint32_t i = 0; i < sorted->len; i++)
        if ((passed += bins[i].calls) >= calls - calls / 2)
            return MAX(bins[i].value, distribution->min);
    return 0;
}

uint64_t distribution_sum(const ProfileDistribution *distribution)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < distribution->histogram->len; i++) {
        const ProfileBin *bin = &g_array_index(distribution->histogram, ProfileBin, i);
        sum += bin->value * bin->calls;
    }
    return sum;
}

void distribution_finish(ProfileDistribution *distribution)
{
    g_array_sort(distribution->histogram, compare_bins);
    distribution->median = find_median(distribution);
}

/* The worst call keeps the number that it had in its own run. */
static void merge_distribution(Merger *merger, void *sum, const void *input)
{
    ProfileDistribution *all = sum;
    const ProfileDistribution *one = input;
    if (!one->worst_call)
        return;
    all->min = all->worst_call ? MIN(all->min, one->min) : one->min;
    if (!all->worst_call || one->max > all->max) {
        all->max = one->max;
        all->worst_call = one->worst_call;
    }
    all->median = find_median(all);
}

static const SchemaField distribution_keys[] = {
    MEMBER(COUNT, ProfileDistribution, min, BY_HAND),
    MEMBER(COUNT, ProfileDistribution, median, BY_HAND),
    MEMBER(COUNT, ProfileDistribution, max, BY_HAND),
    MEMBER(COUNT, ProfileDistribution, worst_call, BY_HAND),
    MEMBER(FLAG, ProfileDistribution, is_rounded, .merge = MERGE_ANY),
    MEMBER(ROWS, ProfileDistribution, histogram, .schema = &bin_schema, .order = compare_bins),
};
static const Schema distribution_schema =
    SCHEMA(ProfileDistribution, distribution_keys, .merge = merge_distribution);

#define DISTRIBUTION(name, id)                                                                     \
    FIELD(OBJECT, name, ProfilePerCall, of[id], .schema = &distribution_schema)
static const SchemaField per_call_keys[] = {
    MEMBER(COUNT, ProfilePerCall, calls),
    DISTRIBUTION("instructions", PER_CALL_INSTRUCTIONS),
    DISTRIBUTION("accesses", PER_CALL_ACCESSES),
    DISTRIBUTION("flops", PER_CALL_FLOPS),
};
static const Schema per_call_schema = SCHEMA(ProfilePerCall, per_call_keys);

static const SchemaField stack_frames_keys[] = {
    MEMBER(STRING, ProfileStackFrames, function), INDEX(ProfileStackFrames, file, "files"),
    MEMBER(NUMBER, ProfileStackFrames, line),     MEMBER(COUNT, ProfileStackFrames, frames),
    MEMBER(COUNT, ProfileStackFrames, bytes),
};
static const Schema stack_frames_schema = SCHEMA(ProfileStackFrames, stack_frames_keys);

static void merge_stack_peak(Merger *merger, void *sum, const void *input)
{
    ProfileCallDetails *all = sum;
    const ProfileCallDetails *one = input;
    if (!merger->has[PART_EACH_CALL] ||
        (all->stack_peak_calls->len > 0 && one->stack_peak_bytes <= all->stack_peak_bytes))
        return;
    all->stack_peak_bytes = one->stack_peak_bytes;
    g_array_set_size(all->stack_peak_calls, 0);
    for (uint32_t i = 0; i < one->stack_peak_calls->len; i++)
        merger_add_row(merger, &stack_frames_schema, all->stack_peak_calls,
                       &g_array_index(one->stack_peak_calls, ProfileStackFrames, i), 0);
}

static const SchemaField details_keys[] = {
    MEMBER(OBJECT, ProfileCallDetails, per_call, .schema = &per_call_schema,
           .part = PART_EACH_CALL),
    MEMBER(COUNT, ProfileCallDetails, stack_peak_bytes, BY_HAND, .part = PART_EACH_CALL),
    MEMBER(ROWS, ProfileCallDetails, stack_peak_calls, .schema = &stack_frames_schema, BY_HAND,
           .part = PART_EACH_CALL),
    FIELD(ROWS, "call_tree", ProfileCallDetails, tree, .schema = &context_schema),
};

const ProfilePart call_details_part = {
    .name = "call trees",
    .option = "--counts-only",
    .is_default = true,
    .marker = "call_tree",
    .data = SCHEMA(ProfileCallDetails, details_keys, .merge = merge_stack_peak),
    .depends_on = PART_CALLS,
    .is_detail = true,
};

const ProfilePart each_call_part = {
    .name = "costs of single calls and stack peaks",
    .option = "--counts-only",
    .is_default = true,
    .marker = "per_call",
    .depends_on = PART_CALL_DETAILS,
    .is_detail = true,
};
