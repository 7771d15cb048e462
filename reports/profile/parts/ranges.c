#include "reports/profile/parts/ranges.h"

#include "reports/profile/schema/keys.h"
#include "reports/profile/schema/order.h"

uint32_t interval_bits(const ProfileInterval *interval)
{
    if (interval->min.kind != SCALAR_INTEGER || interval->max.kind != SCALAR_INTEGER)
        return 0;
    return 64 - (uint32_t)MIN(__builtin_clrsbll(interval->min.integer),
                              __builtin_clrsbll(interval->max.integer));
}

void profile_range_find_bits(ProfileValueRange *range)
{
    range->bits = (NumberList){0};
    for (uint32_t i = 0; *range->type == 'i' && i < MIN(range->inputs->len, NUMBER_LIST_MOST);
         i++) {
        const uint32_t bits = interval_bits(&g_array_index(range->inputs, ProfileInterval, i));
        if (bits)
            range->bits.items[range->bits.count++] = bits;
    }
}

/* With a `direction` of 1 the greater is kept, and with -1 the lesser. */
static void keep_extreme(Scalar *kept, Scalar other, int direction)
{
    if (kept->kind == SCALAR_NONE ||
        (other.kind != SCALAR_NONE && ORDER(scalar_value(other), scalar_value(*kept)) == direction))
        *kept = other;
}

static void widen_interval(ProfileInterval *interval, const ProfileInterval *other)
{
    if (!interval_is_known(interval) || !interval_is_known(other)) {
        *interval = (ProfileInterval){0};
        return;
    }
    keep_extreme(&interval->min, other->min, -1);
    keep_extreme(&interval->max, other->max, 1);
    keep_extreme(&interval->min_exponent, other->min_exponent, -1);
    keep_extreme(&interval->max_exponent, other->max_exponent, 1);
    interval->has_nan |= other->has_nan;
    interval->has_infinity |= other->has_infinity;
}

void profile_range_widen(ProfileValueRange *range, const ProfileValueRange *other)
{
    if (range->inputs->len != other->inputs->len)
        g_array_set_size(range->inputs, 0);
    for (uint32_t i = 0; i < range->inputs->len; i++)
        widen_interval(&g_array_index(range->inputs, ProfileInterval, i),
                       &g_array_index(other->inputs, ProfileInterval, i));
    widen_interval(&range->result, &other->result);
    profile_range_find_bits(range);
}

int profile_range_order(const void *left, const void *right)
{
    const ProfileValueRange *a = left, *b = right;
    int order = ORDER(a->instruction, b->instruction);
    if (order == 0)
        order = g_strcmp0(a->op, b->op);
    return order ? order : g_strcmp0(a->type, b->type);
}

static void merge_range(Merger *merger, void *sum, const void *input)
{
    profile_range_widen(sum, input);
}

static const SchemaField interval_keys[] = {
    MEMBER(SCALAR, ProfileInterval, min),          MEMBER(SCALAR, ProfileInterval, max),
    MEMBER(SCALAR, ProfileInterval, min_exponent), MEMBER(SCALAR, ProfileInterval, max_exponent),
    MEMBER(FLAG, ProfileInterval, has_nan),        MEMBER(FLAG, ProfileInterval, has_infinity),
};
static const Schema interval_schema = SCHEMA(ProfileInterval, interval_keys);

static const SchemaField range_keys[] = {
    MEMBER(STRING, ProfileValueRange, op, REQUIRED, KEY),
    MEMBER(STRING, ProfileValueRange, type, REQUIRED, KEY),
    INDEX(ProfileValueRange, instruction, "instructions", KEY),
    INDEX(ProfileValueRange, file, "files"),
    MEMBER(NUMBER, ProfileValueRange, line),
    MEMBER(COUNT, ProfileValueRange, count),
    MEMBER(NUMBERS, ProfileValueRange, bits),
    MEMBER(ROWS, ProfileValueRange, inputs, .schema = &interval_schema, FIRST),
    MEMBER(OBJECT, ProfileValueRange, result, .schema = &interval_schema, FIRST),
};
static const Schema range_schema = SCHEMA(ProfileValueRange, range_keys, .merge = merge_range);

static const SchemaField ranges_keys[] = {
    FIELD(ROWS, "ranges", ProfileValueRanges, rows, .schema = &range_schema,
          .order = profile_range_order),
};

const ProfilePart ranges_part = {
    .name = "ranges of values",
    .option = "--ranges",
    .marker = "ranges",
    .data = SCHEMA(ProfileValueRanges, ranges_keys),
};
