#include "reports/profile/parts/stalls.h"

#include "reports/profile/schema/keys.h"

static const SchemaField counter_keys[] = {
    MEMBER(COUNT, StallCounters, failed_forwards, .title = "Failed store forwarding"),
    MEMBER(COUNT, StallCounters, denormals, .title = "Denormal operands"),
};

const ProfilePart stalls_part = {
    .name = "stalls",
    .option = "--stalls",
    .marker = "failed_forwards",
    .counters = SCHEMA(StallCounters, counter_keys),
};
