#include "reports/profile/parts/tlb.h"

#include "reports/profile/schema/keys.h"

static const SchemaField geometry_keys[] = {
    MEMBER(COUNT, ProfileTlb, entries, SETTING),
    MEMBER(COUNT, ProfileTlb, ways, SETTING),
    MEMBER(COUNT, ProfileTlb, page_size, SETTING),
};
static const Schema geometry_schema = SCHEMA(ProfileTlb, geometry_keys);

static const SchemaField data_keys[] = {
    SUBOBJECT("tlb", &geometry_schema),
};

static const SchemaField counter_keys[] = {
    FIELD(COUNT, "tlb_misses", TlbCounters, misses, .title = "TLB misses"),
};

const ProfilePart tlb_part = {
    .name = "TLB misses",
    .option = "--tlb",
    .marker = "tlb",
    .data = SCHEMA(ProfileTlb, data_keys),
    .counters = SCHEMA(TlbCounters, counter_keys),
    .settings = "TLBs' geometry",
};
