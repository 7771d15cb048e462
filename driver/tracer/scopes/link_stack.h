/* Tells frames apart on processors whose calls leave the stack pointer alone.
 *
 * Scopes and call stacks end when the stack pointer rises above the one that they began with. For
 * that to hold everywhere, each call that is open at a stack pointer takes 1 from it, as if it had
 * pushed a byte. The result is the thread's "level"; on x86-64 that is the stack pointer itself. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/state.h"
#include "driver/tracer/thread.h"

typedef struct {
    uint64_t level, return_address;
} FunctionEntry;

GArray *link_stack_new(void);
/* For a thread at a function's first instruction, whose registers hold link_stack_needs(). */
FunctionEntry link_stack_enter(Trace *trace, Thread *thread, const Registers *registers);
RegisterSet link_stack_needs(const Trace *trace);
/* The level after a call, a return or an indirect jump at `from`, or a return unseen (NULL). */
uint64_t link_stack_follow(const Trace *trace, Thread *thread, const Site *from, uint64_t pc,
                           uint64_t sp);
/* Adds the return addresses of the calls that were stepped, where unwinding fell short of them:
 * much of the C library has no tables on Arm and RISC-V. */
void link_stack_extend(const Thread *thread, Callers *callers);
/* The level where a thread goes on without having left a frame, as after a signal. */
uint64_t link_stack_level(const Trace *trace, Thread *thread, uint64_t sp);
/* The level that the plain return of a function leaves. */
static inline uint64_t link_stack_after_return(const Trace *trace, uint64_t level)
{
    return level + MAX(trace->convention->entry_depth, 1);
}
