/* Builds a profile with a data path and its graph, node by node. */
#pragma once

#include "reports/profile/graph/data_graph.h"
#include "reports/schedule/accelerator.h"
#include "tests/unit/reports/sample.h"

#define NO PROFILE_NONE

typedef struct {
    Profile *profile;
    GArray *nodes;
    HardwareOptions hardware;
} SampleGraph;

/* The graph has begun its first call. */
SampleGraph *sample_graph_new(void);
void sample_graph_free(SampleGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SampleGraph, sample_graph_free)

/* Returns the index of a new memory of floats. */
uint32_t sample_memory(SampleGraph *graph, const char *name, uint64_t size);

/* These add a node, count it in the profile's data path, and return its index. */
uint32_t sample_node(SampleGraph *graph, ProfileNodeKind kind, uint32_t a, uint32_t b);
uint32_t sample_call(SampleGraph *graph);
uint32_t sample_float(SampleGraph *graph, const char *op, uint32_t a, uint32_t b);
uint32_t sample_read(SampleGraph *graph, uint32_t memory, uint32_t store);
uint32_t sample_write(SampleGraph *graph, uint32_t memory, uint32_t value);

/* Encodes the nodes into the profile. */
void sample_graph_finish(SampleGraph *graph);

/* Finishes the graph, and prepares `hardware` for one model, which is a name or a text. The lists
 * of units and ports may be NULL. A `budget` of cycles above 0 is a clock at one call a second.
 * Returns NULL with the error if that fails. */
Accelerator *sample_accelerator(SampleGraph *graph, const char *model, const char *units,
                                const char *ports, double budget, GError **error);

/* Returns a design's count for a unit or memory. */
uint32_t sample_count(const Design *design, const char *name);
