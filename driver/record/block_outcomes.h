/* What the gate needs to know of each basic block, and how often that has run. */
#pragma once

#include "driver/record/calls/call_stack.h"
#include "driver/record/cost.h"
#include "driver/record/dispatch.h"
#include "driver/util/id_table.h"

/* Even within one scope, the gate has to look at the point after a run that reports the stack
 * pointer, and at the point before one that moves it. */
enum { MOVES_AFTER = 1, MOVES_BEFORE = 2 };

/* A basic block has two of these, by Run.outcome. Each is one cache line. */
typedef struct {
    SmallCost cost; /* The cost of one run, if the basic block is regular. */
    uint64_t runs;
    /* The basic block's call_stack_scope(), or NULL until it is prepared. Without `is_in_copy` or
     * `marks`, this is its Routine. */
    const void *scope;
    CallEdge *edge; /* The edge of the call or tail call that last followed it, or NULL. */
    StackEffect stack;
    uint8_t sp_index; /* The index of the new stack pointer among a run's values, or 0. */
    uint8_t moves;    /* The MOVES_ bits. */
    bool is_regular;  /* This is also false until the basic block is prepared. */
    uint8_t flow : 4; /* The Flow of the last instruction with MOVES_AFTER, or else FLOW_NEXT. */
    bool is_stub : 1;
    bool is_in_function : 1; /* It lies in no inlined copy, and has no marks. */
    /* That holds, and a call that leads to it counts, and leaves the FRAME_ flags as they are. */
    bool is_plain_callee : 1;
} Outcome;

typedef struct {
    ProfileBuilder *builder;
    SymbolLock *lock;
    Dispatch *dispatch;
    const RecorderOptions *options;
    const Convention *convention;
    IdTable outcomes;
    GArray *prepared;     /* The PreparedBlock of each basic block, by its id. */
    GHashTable *seen;     /* The set of the Functions and InlinedCopies that have run. */
    GHashTable *doubted;  /* The names of the functions that have a note for MARK_DOUBTS. */
    GHashTable *inferred; /* The names of the functions that have a note for MARK_INFERS. */
    GPtrArray *notes; /* These wait for the end, so that their order does not depend on threads. */
} BlockOutcomes;

typedef struct {
    const BasicBlock *block;
    Routine *routine;
} PreparedBlock;

BlockOutcomes outcomes_make(ProfileBuilder *builder, SymbolLock *lock, Dispatch *dispatch,
                            const RecorderOptions *options, const Convention *convention);
void outcomes_clear(BlockOutcomes *outcomes);

/* Fills in the basic block's outcomes, and has the analyses prepare for it. */
void outcomes_prepare(BlockOutcomes *outcomes, const BasicBlock *block);

static inline bool outcomes_are_prepared(BlockOutcomes *outcomes, const BasicBlock *block)
{
    return ID_TABLE_SLOT(&outcomes->outcomes, Outcome, 2 * block->id + 1)->scope != NULL;
}

/* Returns both outcomes of a basic block, which is prepared if it is new. */
static inline Outcome *outcomes_of(BlockOutcomes *outcomes, const BasicBlock *block)
{
    if (G_UNLIKELY(!outcomes_are_prepared(outcomes, block)))
        outcomes_prepare(outcomes, block);
    return (Outcome *)outcomes->outcomes.items + 2 * (size_t)block->id;
}

static inline Routine *outcomes_routine(const BlockOutcomes *outcomes, const Run *run)
{
    return g_array_index(outcomes->prepared, PreparedBlock, run_block_id(run)).routine;
}

/* Writes the notes, and tells the analyses how often each basic block ran. */
void outcomes_finish(const BlockOutcomes *outcomes);
