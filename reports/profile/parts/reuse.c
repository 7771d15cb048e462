#include "reports/profile/parts/reuse.h"

#include "reports/profile/schema/keys.h"
#include "reports/profile/schema/order.h"

static const SchemaField range_keys[] = {
    MEMBER(COUNT, ProfileReuseRange, distance, KEY),
    MEMBER(COUNT, ProfileReuseRange, longest, .merge = MERGE_MAX),
    MEMBER(COUNT, ProfileReuseRange, count),
};
static const Schema range_schema = SCHEMA(ProfileReuseRange, range_keys);

static int compare_ranges(gconstpointer left, gconstpointer right)
{
    const ProfileReuseRange *a = left, *b = right;
    return ORDER(a->distance, b->distance);
}

static const SchemaField reuse_keys[] = {
    MEMBER(COUNT, ProfileReuse, line_size, SETTING),
    FIELD(ROWS, "distances", ProfileReuse, ranges, .schema = &range_schema,
          .order = compare_ranges),
};
static const Schema reuse_schema = SCHEMA(ProfileReuse, reuse_keys);

static const SchemaField data_keys[] = {
    SUBOBJECT("reuse", &reuse_schema),
};

static const SchemaField counter_keys[] = {
    FIELD(COUNT, "reuses_4k_to_32k", ReuseCounters, from_4k_to_32k),
    FIELD(COUNT, "reuses_32k_to_1m", ReuseCounters, from_32k_to_1m),
    FIELD(COUNT, "reuses_past_1m", ReuseCounters, past_1m),
    MEMBER(COUNT, ReuseCounters, first_touches),
};

const ProfilePart reuse_part = {
    .name = "reuse distances",
    .option = "--reuse",
    .marker = "reuse",
    .data = SCHEMA(ProfileReuse, data_keys),
    .counters = SCHEMA(ReuseCounters, counter_keys),
    .settings = "line sizes",
};

uint64_t reuse_count_from(const ProfileReuse *reuse, uint64_t lines)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < reuse->ranges->len; i++) {
        const ProfileReuseRange *range = &g_array_index(reuse->ranges, ProfileReuseRange, i);
        count += range->distance >= lines ? range->count : 0;
    }
    return count;
}
