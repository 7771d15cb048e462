/* The shadow call stack of one region, and the call graph that the stacks of all regions add to.
 *
 * Frames are popped by stack pointer, so exceptions and longjmp need no special care. A jump into
 * another function is a call that shares its caller's stack pointer. So is entering an inlined
 * copy, whose frame lasts until its host (the function that it was inlined into) runs an
 * instruction outside it. */
#pragma once

#include "driver/program/event.h"
#include "driver/record/calls/stack_peak.h"
#include "driver/record/options.h"
#include "driver/record/profile_builder.h"
#include "driver/record/symbol_lock.h"

typedef struct CallGraph CallGraph;

/* The stacks add their changes to `log`, unless that is NULL. */
CallGraph *call_graph_new(ProfileBuilder *builder, SymbolLock *lock, const Convention *convention,
                          const RecorderOptions *options, FrameLog *log);
void call_graph_free(CallGraph *graph);
CallEdges *call_graph_edges(CallGraph *graph);
StackPeak *call_graph_peak(const CallGraph *graph);
/* These return how many calls --skip-calls has left out, and whether it will leave out the next. */
uint64_t call_graph_skipped_calls(const CallGraph *graph);
bool call_graph_is_skipping(const CallGraph *graph);
/* Writes all that the profile has about calls. The instructions must have their rows. */
void call_graph_write(CallGraph *graph);
/* Counts at most `left` more calls of chosen functions from FRAME_OUTSIDE code. If a further one
 * begins, the recorder must close that stack. */
void call_graph_limit_calls(CallGraph *graph, uint64_t left);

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

/* Returns a key that is equal for basic blocks that run in the same frames. `routine` is that of
 * the basic block's function. */
const void *call_stack_scope(const BasicBlock *block, const Routine *routine);
/* Brings the frames up to date for a run of `block`. Returns the number of calls of chosen
 * functions that FRAME_OUTSIDE code begins there. */
uint32_t call_stack_move(CallGraph *graph, CallStack *stack, const BasicBlock *block,
                         Routine *routine);
/* Returns whether a call of a chosen function is under way. The call of an inlined copy is still
 * under way while instructions of its host run between its own. */
bool call_stack_is_in_call(const CallStack *stack);
/* Returns the flags of the innermost frame that is not an allocator's. */
uint32_t call_stack_outside_allocator(const CallStack *stack);
/* Adds `distance` to the stack pointers that lie from `low` up to `high`, and pops any frames on
 * top of those. */
void call_stack_shift(const CallGraph *graph, CallStack *stack, uint64_t low, uint64_t high,
                      uint64_t distance);
/* Pops the frames below `sp`, after code that was not traced has moved the stack pointer there. */
void call_stack_unwind(CallStack *stack, uint64_t sp);
