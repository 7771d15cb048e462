#include "reports/profile/parts/dataflow.h"

#include "reports/profile/schema/keys.h"
#include "reports/profile/schema/merger.h"

static const SchemaField roles_keys[] = {
    MEMBER(ROWS, ProfileDataflow, data, .schema = &operation_schema,
           .order = profile_operation_order),
    MEMBER(ROWS, ProfileDataflow, address, .schema = &operation_schema,
           .order = profile_operation_order),
    MEMBER(ROWS, ProfileDataflow, control, .schema = &operation_schema,
           .order = profile_operation_order),
};
static const Schema roles_schema = SCHEMA(ProfileDataflow, roles_keys);

static const SchemaField dataflow_keys[] = {
    SUBOBJECT("dataflow", &roles_schema),
    MEMBER(COUNT, ProfileDataflow, path_calls, BY_HAND),
    MEMBER(COUNT, ProfileDataflow, stack_array_bytes, .merge = MERGE_MAX),
};

/* The path of a thread that made no calls, such as a worker of OpenMP, runs through all of them. */
static void merge_path_calls(Merger *merger, void *sum, const void *input)
{
    const uint64_t calls = ((const ProfileDataflow *)input)->path_calls;
    merger_count(merger, &((ProfileDataflow *)sum)->path_calls,
                 calls ? calls : merger->input_calls);
}

const ProfilePart dataflow_part = {
    .name = "dataflow results",
    .option = "--dataflow",
    .marker = "dataflow",
    .data = SCHEMA(ProfileDataflow, dataflow_keys, .merge = merge_path_calls),
};

static const SchemaField path_keys[] = {
    MEMBER(STRING, ProfileTimedPath, model),
    MEMBER(STRING, ProfileTimedPath, latencies),
    MEMBER(COUNT, ProfileTimedPath, cycles),
    MEMBER(COUNT, ProfileTimedPath, calls),

};
static const Schema path_schema = SCHEMA(ProfileTimedPath, path_keys);

static const SchemaField timed_path_keys[] = {
    SUBOBJECT("timed_path", &path_schema),
};

const ProfilePart timed_path_part = {
    .name = "critical paths in cycles",
    .option = "--dataflow and --model",
    .marker = "timed_path",
    .data = SCHEMA(ProfileTimedPath, timed_path_keys),
    .depends_on = PART_DATAFLOW,
    .is_detail = true,
    .is_of_one_run = true,
};
