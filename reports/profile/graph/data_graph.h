/* The nodes of a profile's graph, and their compact form as text.
 *
 * Nodes are in the order in which they ran, so each comes after its inputs. The first is a "call".
 * A load has the stores that wrote its element among its inputs, even those of an earlier call, and
 * nothing else has an input in an earlier call. A store's first input is the value, if that is a
 * node. Arguments, constants and loop counters are known from the start, and so are no nodes. */
#pragma once

#include "reports/profile/profile.h"

enum {
    GRAPH_MAX_INPUTS = 3,
    GRAPH_MAX_OPERATIONS = 2500000, /* Accesses, joins and markers are no operations. */
    GRAPH_MAX_NODES = 12000000,
};

typedef struct {
    uint32_t kind;                     /* This is an index into ProfileGraph.kinds. */
    uint32_t inputs[GRAPH_MAX_INPUTS]; /* Those that are not used come last, as PROFILE_NONE. */
} GraphNode;

/* Returns the text for ProfileGraph.nodes. The caller frees it. */
char *graph_encode(const GraphNode *nodes, uint32_t count);

/* Returns an array of GraphNode, or fails if the text is damaged or disagrees with the kinds. The
 * profile must have PART_GRAPH. */
GArray *graph_decode(const Profile *profile, GError **error);
