/* The turns of each loop in the graph of the data path, as its markers tell them. A turn has all
 * that ran in it, callees and inner loops included. */
#pragma once

#include "reports/profile/graph/data_graph.h"

typedef enum __attribute__((packed)) {
    NODE_OPERATION,
    NODE_ACCESS,
    NODE_JOIN,
    NODE_CALL,
    NODE_TURN,
    NODE_EXIT,
} NodeRole;

/* Turn n of one entry has the nodes from bounds[n] up to bounds[n + 1]. */
typedef struct {
    const uint32_t *bounds;
    uint32_t turns;
} LoopEntry;

typedef struct {
    uint32_t header;
    GArray *bounds;  /* These (uint32_t) are the bounds of all entries, one after another. */
    GArray *entries; /* For each entry, this has the index (uint32_t) just past its bounds. */
    uint32_t own_operations; /* This many operations were in none of its inner loops. */
} RecordedLoop;

typedef struct {
    const Profile *profile;
    GArray *nodes;   /* GraphNode */
    NodeRole *roles; /* Each kind has one. */
    GHashTable *by_header;
    RecordedLoop *calls; /* This has a single entry, with a turn for each call. */
} RecordedLoops;

/* The profile must have PART_GRAPH. Fails if the graph is damaged. */
RecordedLoops *recorded_loops_new(const Profile *profile, GError **error);
void recorded_loops_free(RecordedLoops *loops);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecordedLoops, recorded_loops_free)

/* Returns NULL if the graph has no turn of the loop. */
const RecordedLoop *recorded_loops_find(const RecordedLoops *loops, uint32_t header);
/* Returns the loop with the most operations of its own, or `calls` if no loop has any. */
const RecordedLoop *recorded_loops_hottest(const RecordedLoops *loops);

LoopEntry recorded_loop_entry(const RecordedLoop *loop, uint32_t index);
/* Returns the turn that has a node of the entry. That is known to be `latest` or an earlier one. */
uint32_t loop_entry_turn_of(LoopEntry entry, uint32_t node, uint32_t latest);

static inline const GraphNode *recorded_node(const RecordedLoops *loops, uint32_t node)
{
    return &g_array_index(loops->nodes, GraphNode, node);
}

static inline const ProfileNodeKind *recorded_kind(const RecordedLoops *loops, uint32_t kind)
{
    return &g_array_index(loops->profile->graph.kinds, ProfileNodeKind, kind);
}

/* Tells whether an input of one of the entry's nodes is there, and is in the entry too. */
static inline bool loop_entry_has(LoopEntry entry, uint32_t input)
{
    return input != PROFILE_NONE && input >= entry.bounds[0];
}
