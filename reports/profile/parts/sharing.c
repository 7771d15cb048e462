#include "reports/profile/parts/sharing.h"

#include "reports/profile/schema/keys.h"

static const SchemaField counter_keys[] = {
    MEMBER(COUNT, SharingCounters, false_sharing, .title = "Transfers by false sharing"),
    MEMBER(COUNT, SharingCounters, true_sharing, .title = "Transfers by true sharing"),
};

static const SchemaField access_keys[] = {
    INDEX(ProfileSharedAccess, instruction, "instructions", KEY),
    INDEX(ProfileSharedAccess, object, "objects", KEY),
    MEMBER(STRING, ProfileSharedAccess, kind, KEY),
    MEMBER(STRING, ProfileSharedAccess, field, KEY),
    GROUP(ProfileSharedAccess, transfers, &sharing_part.counters),
};
static const Schema access_schema = SCHEMA(ProfileSharedAccess, access_keys);

static const SchemaField sharing_keys[] = {
    MEMBER(COUNT, ProfileSharing, line_size, SETTING),
    MEMBER(ROWS, ProfileSharing, accesses, .schema = &access_schema),
};
static const Schema sharing_schema = SCHEMA(ProfileSharing, sharing_keys);

static const SchemaField data_keys[] = {
    SUBOBJECT("sharing", &sharing_schema),
};

const ProfilePart sharing_part = {
    .name = "transfers of cache lines",
    .option = "--sharing",
    .marker = "sharing",
    .data = SCHEMA(ProfileSharing, data_keys),
    .counters = SCHEMA(SharingCounters, counter_keys),
    .settings = "line size",
    .depends_on = PART_OBJECTS,
};
