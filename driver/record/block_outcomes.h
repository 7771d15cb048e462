/* What the gate needs to know of each basic block, and how often that has run. */
#pragma once

#include "driver/record/calls/call_stack.h"
#include "driver/record/cost.h"
#include "driver/record/dispatch.h"
#include "driver/util/id_table.h"

/* A basic block has two of these, by Run.outcome. Each is one cache line. */
typedef struct {
    SmallCost cost; /* The cost of one run, if the basic block is regular. */
    uint64_t runs;
    /* The basic block's call_stack_scope(), or NULL until it is prepared. Without `is_in_copy` or
     * `marks`, this is its Routine. */
    const void *scope;
    CallEdge *edge;    /* The edge of the call or tail call that last followed it, or NULL. */
    uint16_t sp_index; /* The index of the new stack pointer among a run's values, or 0. */
    bool has_sp;
    uint8_t flow;    /* The Flow of the last instruction if `has_sp`, or else FLOW_NEXT. */
    bool is_regular; /* This is also false until the basic block is prepared. */
    bool is_stub;
    bool is_in_function; /* It lies in no inlined copy, and has no marks. */
    /* That holds, and a call that leads to it counts, and leaves the FRAME_ flags as they are. */
    bool is_plain_callee;
} Outcome;

typedef struct {
    ProfileBuilder *builder;
    SymbolLock *lock;
    Dispatch *dispatch;
    bool self;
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
                            bool self);
void outcomes_clear(BlockOutcomes *outcomes);

/* Fills in the basic block's outcomes, and has the analyses prepare for it. */
void outcomes_prepare(BlockOutcomes *outcomes, const BasicBlock *block);

/* Returns both outcomes of a basic block, which is prepared if it is new. */
static inline Outcome *outcomes_of(BlockOutcomes *outcomes, const BasicBlock *block)
{
    Outcome *both = ID_TABLE_SLOT(&outcomes->outcomes, Outcome, 2 * block->id + 1) - 1;
    if (G_UNLIKELY(!both->scope))
        outcomes_prepare(outcomes, block);
    return both;
}

static inline Routine *outcomes_routine(const BlockOutcomes *outcomes, const Run *run)
{
    return g_array_index(outcomes->prepared, PreparedBlock, run_block_id(run)).routine;
}

/* Writes the notes, and tells the analyses how often each basic block ran. */
void outcomes_finish(const BlockOutcomes *outcomes);
