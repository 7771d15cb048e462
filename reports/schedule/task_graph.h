/* A timed graph in the form that is quickest to schedule many times over.
 *
 * Each call stands alone, with no inputs from earlier calls, and equal calls are there once. Each
 * node is a task, other than markers and the joins whose only reader can wait for their inputs
 * itself. Tasks are numbered by resource, then by call, and then by
 * priority, so the ready task of a resource that has the lowest number is the one to start.
 *
 * A tree's operations have consecutive numbers, with the root last. All that the tree reads, and
 * its inner results too, have the root as their successor. Whenever two of them have arrived, the
 * tree's next operation is ready, which rebalances the tree to suit each schedule. */
#pragma once

#include "reports/schedule/timed_graph.h"

typedef struct {
    uint32_t first_successor; /* A task's successors end where those of the next begin. */
    uint32_t resource;        /* A join has the index after the last resource. */
    uint16_t latency;         /* This is an index into TaskGraph.latencies. */
    bool is_root;
} Task;

typedef struct {
    uint32_t first_source, source_count; /* These tasks are ready when the call begins. */
    uint32_t repeats;                    /* The graph has this many such calls. */
} TaskCall;

typedef struct {
    const GArray *resources;
    uint32_t count;
    Task *tasks;
    uint32_t *successors;
    uint32_t *input_counts;
    /* A task's height is its priority: the length of the longest path from its start to the end of
     * the call, with a tree counting as one operation. */
    uint64_t *heights;
    uint32_t *depths;      /* No task starts sooner than this many cycles into its call. */
    uint32_t *first_tasks; /* Each resource has the number of its first task here. */
    uint64_t *uses;        /* Each resource has the number of its uses in all calls here. */
    uint64_t *earliest;    /* No call uses a resource sooner than this after its start. */
    GArray *calls;         /* TaskCall */
    GArray *sources;       /* uint32_t */
    GArray *latencies;     /* Each distinct latency (uint64_t) is here, the longest first. */
    GArray *deadlines;     /* These are private to task_graph_least_counts(). */
} TaskGraph;

TaskGraph *task_graph_new(const TimedGraph *timed, const GArray *resources);
void task_graph_free(TaskGraph *graph);

/* Returns the greatest height among a call's tasks, which no schedule of it goes below. */
static inline uint64_t task_graph_height(const TaskGraph *graph, const TaskCall *call)
{
    return call->source_count
               ? graph->heights[g_array_index(graph->sources, uint32_t, call->first_source)]
               : 0;
}

/* Sets a count for each resource, below which no schedule ends every call within `cycles`. Those
 * must be at least the longest call's critical path. */
void task_graph_least_counts(const TaskGraph *graph, uint64_t cycles, uint32_t *counts);
