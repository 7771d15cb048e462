/* The call stack of one region, and the call graph that all of them add to.
 *
 * Frames are popped by stack pointer, so exceptions and longjmp need no special care. A jump into
 * another function is a call that shares its caller's stack pointer. So is an inlined copy, whose
 * frame lasts until its host runs an instruction outside it. */
#pragma once

#include "driver/program/event.h"
#include "driver/record/profile_builder.h"

typedef struct CallGraph CallGraph;

/* What holds for a frame, and so for the instructions that run in it. */
enum {
    FRAME_COUNTED = 1,
    FRAME_SKIPPED = 2,
    FRAME_IN_ALLOCATOR = 4,
    FRAME_OUTSIDE = 8, /* no chosen function is on the stack, only a host and what it calls */
};

typedef struct {
    Cost cost;      /* of the region so far; the owner adds to it */
    uint32_t flags; /* of the top frame */
    /* While runs stay in this scope and `last` has no stack pointer, the frames stay as they are.
     * The owner keeps these three up to date, and sets `scope` to NULL when it sets `sp`. */
    const void *scope;
    const BasicBlock *last;
    uint64_t sp;
    const BasicBlock *leaving; /* the owner's: a counted block whose target is not known yet */

    const Convention *convention;
    Callers callers;
    bool is_call;
    struct Frame *frames;
    uint32_t depth, capacity;
    GArray *active; /* by routine id: how many frames it has */
    bool has_counters;
    Counters counters; /* like `cost`, and as up to date whenever the frames change */
} CallStack;

CallGraph *call_graph_new(ProfileBuilder *builder, const Convention *convention, bool self,
                          bool has_counters);
void call_graph_free(CallGraph *graph);
/* Writes inclusive costs, call edges and indirect jumps; instructions must have their rows. */
void call_graph_write(CallGraph *graph);
/* Only so many more calls from outside count. The owner closes a stack in which another begins. */
void call_graph_limit_calls(CallGraph *graph, uint64_t left);

/* The graph owns the stacks, and uses them again. */
CallStack *call_stack_open(CallGraph *graph, const Event *entry);
void call_stack_close(CallGraph *graph, CallStack *stack);

/* What tells apart the blocks that need different frames. `routine` is that of its function. */
const void *call_stack_scope(const BasicBlock *block, const Routine *routine);
/* Brings the frames up to date for a run of `block`. Returns how many calls of chosen functions
 * begin there from outside, in a region that a host began. */
uint32_t call_stack_move(CallGraph *graph, CallStack *stack, const BasicBlock *block,
                         Routine *routine);
/* Whether a call of a chosen function is under way. That of a copy is, too, while instructions of
 * its host run between its own. */
bool call_stack_is_in_call(const CallStack *stack);
/* The flags of the innermost frame that is not an allocator's. */
uint32_t call_stack_outside_allocator(const CallStack *stack);
/* The frames whose stack pointers lie from `low` up to `high` move by `distance`, and those inside
 * them end. */
void call_stack_shift(CallStack *stack, uint64_t low, uint64_t high, uint64_t distance);
/* The stack pointer has come to `sp` by way of code that was not seen. */
void call_stack_unwind(CallStack *stack, uint64_t sp);

/* A function's frame in memory, and an address within the instruction that it is at. */
typedef struct {
    uint64_t address, cfa;
} Activation;

/* Finds the frame that holds `address` while `site` runs, and then the one that it called, whose
 * parameters may lie there. Returns how many of the two are known. */
uint32_t call_stack_find(const CallStack *stack, const Site *site, uint64_t address,
                         Activation found[2]);
