#include "reports/profile/parts/data_path.h"

#include "reports/profile/schema/keys.h"

static const SchemaField memory_keys[] = {
    MEMBER(STRING, ProfileMemory, area, REQUIRED, KEY),
    MEMBER(STRING, ProfileMemory, name, REQUIRED, KEY),
    MEMBER(OBJECT, ProfileMemory, frame, .schema = &frame_schema),
    MEMBER(COUNT, ProfileMemory, size, .merge = MERGE_MAX),
    GROUP(ProfileMemory, traffic, &traffic_schema),
};
static const Schema memory_schema = SCHEMA(ProfileMemory, memory_keys);

static const SchemaField data_path_keys[] = {
    MEMBER(ROWS, ProfileDataPath, memories, .schema = &memory_schema),
    FIELD(COUNT, "followed_instructions", ProfileDataPath, followed),
};

const ProfilePart data_path_part = {
    .name = "data paths by lane",
    .option = "--dataflow",
    .marker = "memories",
    .data = SCHEMA(ProfileDataPath, data_path_keys),
    .depends_on = PART_DATAFLOW,
    .is_detail = true,
};

static const SchemaField node_kind_keys[] = {
    MEMBER(STRING, ProfileNodeKind, op, REQUIRED),
    MEMBER(STRING, ProfileNodeKind, type),
    INDEX(ProfileNodeKind, instruction, "instructions"),
    INDEX(ProfileNodeKind, memory, "memories"),
    MEMBER(NUMBER, ProfileNodeKind, bytes),
    MEMBER(STRING, ProfileNodeKind, group),
    MEMBER(FLAG, ProfileNodeKind, is_fused),
    MEMBER(FLAG, ProfileNodeKind, is_fixed),
};
static const Schema node_kind_schema = SCHEMA(ProfileNodeKind, node_kind_keys);

static const SchemaField graph_keys[] = {
    MEMBER(COUNT, ProfileGraph, calls),
    MEMBER(FLAG, ProfileGraph, is_cut),
    MEMBER(ROWS, ProfileGraph, kinds, .schema = &node_kind_schema),
    MEMBER(STRING, ProfileGraph, nodes),
};
static const Schema graph_schema = SCHEMA(ProfileGraph, graph_keys);

static const SchemaField graph_part_keys[] = {
    SUBOBJECT("graph", &graph_schema),
};

const ProfilePart graph_part = {
    .name = "graphs of the data path",
    .option = "--dataflow",
    .marker = "graph",
    .data = SCHEMA(ProfileGraph, graph_part_keys),
    .depends_on = PART_DATA_PATH,
    .is_detail = true,
    .is_of_one_run = true,
};
