/* Works out what a basic block does to the stack pointer. The engines report that only at calls,
 * returns and indirect jumps, which says nothing of the frame of a function that makes no call. */
#pragma once

#include "driver/program/event.h"

/* What is known of every run of a basic block. */
typedef struct {
    uint16_t dip;  /* The stack pointer goes at most this far below where it began. */
    int16_t delta; /* It ends this far from there. */
} StackEffect;

/* As a `dip`, this says that only stack_effect_of_run() can tell. */
enum { STACK_EFFECT_VARIES = UINT16_MAX };

/* This leaves out what the stack pointer that a run reports will show anyway. */
StackEffect stack_effect_of_block(const BasicBlock *block, const Convention *convention);

typedef struct {
    uint64_t lowest, end; /* The stack pointer's lowest value in the run, and its last. */
    /* The lowest address of data that the run keeps below the stack pointer, in x86-64's red zone,
     * or UINT64_MAX. */
    uint64_t red_zone;
} StackRun;

/* The run begins at `sp`, in a function that was entered at `entry_sp`. */
StackRun stack_effect_of_run(const Run *run, const Convention *convention, uint64_t sp,
                             uint64_t entry_sp);

/* Returns the stack pointer for one that an event reports, which may be a few bytes lower on
 * processors with a link register. */
static inline uint64_t stack_pointer_of_level(uint64_t level)
{
    return (level + 3) & ~UINT64_C(3);
}
