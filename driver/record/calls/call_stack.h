/* The shadow call stack of one region.
 *
 * Frames are popped by stack pointer, so exceptions and longjmp need no special care. A jump into
 * another function is a call that shares its caller's stack pointer. So is entering an inlined
 * copy, whose frame lasts until its host (the function that it was inlined into) runs an
 * instruction outside it. */
#pragma once

#include "driver/record/calls/call_graph.h"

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
