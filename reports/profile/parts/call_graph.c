#include "reports/profile/parts/call_graph.h"

const ProfilePart call_graph_part = {
    .name = "calls",
    .option = "--counts-only",
    .is_default = true,
    .marker = "call_edges",
};
