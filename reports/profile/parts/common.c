#include "reports/profile/parts/common.h"

#include "reports/profile/schema/keys.h"
#include "reports/profile/schema/order.h"

static const SchemaField traffic_keys[] = {
    MEMBER(COUNT, Traffic, loads),
    MEMBER(COUNT, Traffic, stores),
    MEMBER(COUNT, Traffic, bytes_read),
    MEMBER(COUNT, Traffic, bytes_written),
};
const Schema traffic_schema = SCHEMA(Traffic, traffic_keys);

static const SchemaField cost_details_keys[] = {
    GROUP(Cost, traffic, &traffic_schema),
    MEMBER(COUNT, Cost, branches),
    MEMBER(COUNT, Cost, branches_taken),
    MEMBER(COUNT, Cost, flops),
};
const Schema cost_details_schema = SCHEMA(Cost, cost_details_keys);

static const SchemaField count_keys[] = {
    MEMBER(STRING, ProfileCount, name, REQUIRED, KEY),
    MEMBER(COUNT, ProfileCount, count, REQUIRED),
};
const Schema count_schema = SCHEMA(ProfileCount, count_keys);

static const SchemaField operation_keys[] = {
    MEMBER(STRING, ProfileOperation, op, REQUIRED, KEY),
    MEMBER(STRING, ProfileOperation, type, REQUIRED, KEY),
    MEMBER(COUNT, ProfileOperation, count, REQUIRED),
};
const Schema operation_schema = SCHEMA(ProfileOperation, operation_keys);

/* A source line is one frame, however often the compiler has copied its code. Only frames without a
 * line are told apart by their offsets. */
static uint64_t identify_frame(Merger *merger, const void *row)
{
    const ProfileFrame *frame = row;
    return frame->line ? 0 : frame->offset;
}

static const SchemaField frame_keys[] = {
    FIELD(STRING, "function_name", ProfileFrame, function, KEY),
    INDEX(ProfileFrame, module, "modules", KEY),
    MEMBER(ADDRESS, ProfileFrame, offset),
    INDEX(ProfileFrame, file, "files", KEY),
    MEMBER(NUMBER, ProfileFrame, line, KEY),
};
const Schema frame_schema = SCHEMA(ProfileFrame, frame_keys, .identify = identify_frame);

int profile_count_order(const void *left, const void *right)
{
    const ProfileCount *a = left, *b = right;
    return a->count != b->count ? ORDER(b->count, a->count) : g_strcmp0(a->name, b->name);
}

int profile_operation_order(const void *left, const void *right)
{
    const ProfileOperation *a = left, *b = right;
    const int order =
        profile_count_order(&(ProfileCount){a->op, a->count}, &(ProfileCount){b->op, b->count});
    return order ? order : g_strcmp0(a->type, b->type);
}
