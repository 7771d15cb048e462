/* Moves a followed thread one stretch of a block at a time, and reports each block when it is done.
 * A stop for a signal may come anywhere; the program counter then tells how far the thread got.
 *
 * This is what is the same for a child of ours (step.c) and for a remote target (remote.c). The
 * functions that return false have left the thread to its next stop. */
#pragma once

#include "driver/engine/step/exclusive.h"
#include "driver/engine/step/plan.h"
#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

typedef struct {
    const BasicBlock *block; /* under way, or NULL */
    uint32_t done;           /* instructions of it */
    StepPlan plan;
    uint64_t values[BLOCK_MAX_VALUES];
    uint64_t system_call;
    ExclusiveSequence *sequence;           /* that the block begins, or NULL */
    uint64_t runs_to[EXCLUSIVE_MAX_EXITS]; /* breakpoints of its own */
    uint32_t runs_to_count;
    /* For step.c. */
    int signal; /* to be delivered */
    bool entering_handler;
    uint64_t begun;   /* the number of its block, among those of all threads */
    uint64_t held_at; /* it waits for the blocks up to this one */
    /* For critical.c. */
    bool is_in_rseq;          /* The thread runs alone. */
    uint64_t rseq_cs_address; /* It is arming a sequence with a store to this address. */
    /* For remote.c. */
    uint64_t sp;       /* when it was last read */
    bool has_moved_sp; /* since, by an amount that is not known */
} Stepping;

Stepping *stepping_of(Thread *thread);
void stepping_free(Thread *thread);

/* Takes the block where the thread stands; that is NULL if there is no code to read there. */
bool stepping_begin(Trace *trace, Thread *thread);
/* Plans the next stretch, and reads what has to be known before it. */
bool stepping_prepare(Trace *trace, Thread *thread);
/* Sets the thread off on that stretch. */
void stepping_go(Trace *trace, Thread *thread);
/* Instead, for a block that must not be stepped: lets it run to the instruction after the first. */
void stepping_run_to_next(Trace *trace, Thread *thread);
/* Has the thread stop where its allocators, or the vDSO, return. */
void stepping_run_natively(Trace *trace, const Thread *thread);

/* Comes first at each stop. */
void stepping_remove_breakpoints(Trace *trace, Thread *thread);
/* Accounts for a block that is no system call. */
bool stepping_finish(Trace *trace, Thread *thread, bool interrupted);
/* Reports the instructions done, and forgets the block. */
void stepping_report(Trace *trace, Thread *thread, bool taken);

static inline const Instruction *stepping_first(const Stepping *state)
{
    return &state->block->sites[0]->instruction;
}
