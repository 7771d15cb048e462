/* Tells frames apart on processors with a link register, whose calls leave the stack pointer alone.
 *
 * Scopes and call stacks end when the stack pointer rises above the one that they began with. For
 * that to hold everywhere, the link stack lists a thread's open calls, and each call that is open
 * at a stack pointer takes 1 from it, as if it had pushed a byte. The result is the thread's
 * "level". On x86-64 the level is the stack pointer itself. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/state.h"
#include "driver/tracer/thread.h"

typedef struct {
    uint64_t level, return_address;
} FunctionEntry;

GArray *link_stack_new(void);
/* Notes that a thread stands at a function's first instruction. `registers` must hold those of
 * link_stack_needs(). */
FunctionEntry link_stack_enter(Trace *trace, Thread *thread, const Registers *registers);
RegisterSet link_stack_needs(const Trace *trace);
/* Returns the level after the call, return or indirect jump at `from`, which is NULL for a return
 * that was not stepped. */
uint64_t link_stack_follow(const Trace *trace, Thread *thread, const Site *from, uint64_t pc,
                           uint64_t sp);
/* Adds the return addresses of the calls that were stepped, where unwinding fell short of them.
 * Much of the C library has no unwinding tables on Arm and RISC-V. */
void link_stack_extend(const Thread *thread, Callers *callers);
/* Returns the level of a thread that goes on without having left a frame, as after a signal. */
uint64_t link_stack_level(const Trace *trace, Thread *thread, uint64_t sp);
/* Returns the level after the plain return of a function that was entered at `level`. */
static inline uint64_t link_stack_after_return(const Trace *trace, uint64_t level)
{
    return level + MAX(trace->convention->entry_depth, 1);
}
