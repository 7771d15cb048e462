/* Steps a followed thread through a basic block, with as few commands as plan.h allows, and reports
 * the basic block when it is done. A signal may stop the thread anywhere; the program counter then
 * tells how far it got.
 *
 * This is the part that a local process (step.c) and a remote target (remote.c) have in common.
 * Functions that return false have left the thread to its next stop. */
#pragma once

#include "driver/engine/step/exclusive.h"
#include "driver/engine/step/plan.h"
#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

typedef struct {
    const BasicBlock *block; /* The basic block that is being stepped, or NULL. */
    uint32_t done;           /* So many of its instructions have run. */
    StepPlan plan;
    uint64_t values[BLOCK_MAX_WORDS];
    uint64_t system_call;
    ExclusiveSequence *sequence;           /* The sequence that the basic block begins, or NULL. */
    uint64_t runs_to[EXCLUSIVE_MAX_EXITS]; /* The thread's temporary breakpoints. */
    uint32_t runs_to_count;
    /* These are for step.c. */
    int signal; /* The signal that is to be delivered, or 0. */
    bool entering_handler;
    uint64_t begun;   /* The serial number of the basic block, among those of all threads. */
    uint64_t held_at; /* The thread waits for the basic blocks up to this serial number. */
    /* These are for rseq_step.c. */
    bool is_in_rseq; /* The thread is in a restartable sequence, and runs alone. */
    /* The system call in `block` began before the thread was paused, and is not to be reported. */
    bool is_old_call;
    uint64_t rseq_cs_address; /* The thread is arming a sequence with a store to this address. */
    /* These are for remote.c. */
    uint64_t sp;       /* The stack pointer, as last read and then adjusted by known amounts. */
    bool has_moved_sp; /* The stack pointer has since moved by an unknown amount. */
} Stepping;

Stepping *stepping_of(Thread *thread);
void stepping_free(Thread *thread);

/* Begins the basic block where the thread stands. `block` is left NULL if no code can be read
 * there. */
bool stepping_begin(Trace *trace, Thread *thread);
/* Plans the next steps, and reads the registers that have to be known before them. */
bool stepping_prepare(Trace *trace, Thread *thread);
/* Starts the planned steps. */
void stepping_go(Trace *trace, Thread *thread);
/* Replaces stepping_go() for an instruction that must not be stepped: runs to the one after it. */
void stepping_run_to_next(Trace *trace, Thread *thread);
/* Continues the thread, with breakpoints where its allocator and vDSO calls will return. */
void stepping_run_natively(Trace *trace, const Thread *thread);

/* Removes the thread's temporary breakpoints. Call this first at each stop. */
void stepping_remove_breakpoints(Trace *trace, Thread *thread);
/* Accounts for the steps that were made, in a basic block that is not a system call. */
bool stepping_finish(Trace *trace, Thread *thread, bool interrupted);
/* Reports the instructions that have run, and forgets the basic block. */
void stepping_report(Trace *trace, Thread *thread, bool taken);

static inline const Instruction *stepping_first(const Stepping *state)
{
    return &state->block->sites[0]->instruction;
}
