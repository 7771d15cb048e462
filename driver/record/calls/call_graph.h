/* What the call stacks of all regions add to: the call graph, the call tree, each call's cost and
 * the stack's peak. */
#pragma once

#include "driver/program/event.h"
#include "driver/record/calls/per_call.h"
#include "driver/record/calls/stack_peak.h"
#include "driver/record/options.h"
#include "driver/record/profile_builder.h"
#include "driver/record/symbol_lock.h"

typedef struct {
    ProfileBuilder *builder;
    SymbolLock *lock;
    GArray *copy_routines; /* The Routine of each inlined copy that has been entered, by its id. */
    const Convention *convention;
    bool self;
    FrameLog *log; /* This is NULL if nothing needs it. */
    /* The number of calls that FRAME_OUTSIDE code may still begin. If a further one begins, the
     * recorder must close that stack. */
    uint64_t calls_left;
    uint64_t skipped_calls, skips_left; /* The N of --skip-calls, and how many are still to come. */
    bool has_counted_call;
    CallEdges edges;
    CallTree tree;
    StackPeak *peak;
    PerCall *per_call;
    CallEdge discarded;
    GPtrArray *stacks, *spare;
} CallGraph;

/* The stacks add their changes to `log`, unless that is NULL. */
CallGraph *call_graph_new(ProfileBuilder *builder, SymbolLock *lock, const Convention *convention,
                          const RecorderOptions *options, FrameLog *log);
void call_graph_free(CallGraph *graph);
/* Returns how many calls --skip-calls has left out. */
uint64_t call_graph_skipped_calls(const CallGraph *graph);
/* Makes room in the call tree, and keeps the contexts of all open frames. */
void call_graph_prune_tree(CallGraph *graph);
/* Writes all that the profile has about calls. The instructions must have their rows. */
void call_graph_write(CallGraph *graph);

/* Begins and ends the stack of a region. The graph owns the stacks, and reuses closed ones. `room`
 * is as in a CallStack. */
CallStack *call_stack_open(CallGraph *graph, const Event *entry, uint64_t room);
void call_stack_close(CallGraph *graph, CallStack *stack);

/* These begin `count` calls from outside the region, after `before` others, and end those that are
 * under way. The first does the second too, as an inlined call has no return. */
void call_stack_begin_calls(CallGraph *graph, CallStack *stack, uint64_t before, uint64_t count);
void call_stack_end_calls(CallGraph *graph, CallStack *stack);

/* Begins a window, which is a call of all threads together. Returns false if --skip-calls leaves it
 * out. One that counts is ended as call `number`, from 1, with all threads' costs at its ends. */
bool call_graph_begin_window(CallGraph *graph);
void call_graph_end_window(CallGraph *graph, uint64_t number, const Cost *before, const Cost *now);
