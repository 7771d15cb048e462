#include "reports/profile/parts/constant_time.h"

#include "reports/profile/schema/keys.h"

static const SchemaField difference_keys[] = {
    MEMBER(STRING, ProfileDifference, kind),
    INDEX(ProfileDifference, instruction, "instructions"),
    MEMBER(COUNT, ProfileDifference, call),
    MEMBER(COUNT, ProfileDifference, other_call),
    MEMBER(COUNT, ProfileDifference, instructions_before),
    MEMBER(ADDRESS, ProfileDifference, address),
    MEMBER(ADDRESS, ProfileDifference, other_address),
};

static bool is_no_difference(const void *difference)
{
    return !((const ProfileDifference *)difference)->kind;
}

static const Schema difference_schema =
    SCHEMA(ProfileDifference, difference_keys, .is_null = is_no_difference);

static const SchemaField result_keys[] = {
    MEMBER(STRING, ProfileConstantTime, verdict),
    MEMBER(STRING, ProfileConstantTime, reason),
    MEMBER(OBJECT, ProfileConstantTime, difference, .schema = &difference_schema),
};
static const Schema result_schema = SCHEMA(ProfileConstantTime, result_keys);

static const SchemaField data_keys[] = {
    SUBOBJECT("constant_time", &result_schema),
};

const ProfilePart constant_time_part = {
    .name = "verdicts on constant time",
    .option = "--constant-time",
    .marker = "constant_time",
    .data = SCHEMA(ProfileConstantTime, data_keys),
    .is_of_one_run = true,
};
