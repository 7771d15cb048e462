/* Keeps the action and the blocking of SIGTRAP as the program has set them.
 *
 * If a thread has that signal blocked when it reaches a breakpoint or ends a step, the kernel
 * unblocks it and forgets the program's handler. This module installs the handler again. The signal
 * stays unblocked while the thread is followed, and only seems blocked to the program. Functions
 * that return false have left the thread to its next stop. */
#pragma once

#include "driver/gdb/linux/tracee.h"
#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* Call this for a thread at a new program's first instruction, before its first step. */
void traps_start_program(Trace *trace, const Thread *thread);
/* Call this instead for an attached process, with the action that it had before. */
void traps_adopt(Trace *trace, const Thread *thread, SignalAction action);
/* Reinstalls the handler if the kernel has dropped it. Call this at each stop that leaves no signal
 * to deliver, and at each for SIGTRAP. */
bool traps_repair(Trace *trace, Thread *thread);
/* Drops the SIGTRAP that stopped a thread, and returns true, if the program ignores or blocks
 * it. */
bool traps_withhold(Trace *trace, Thread *thread);

/* Call these two before and after rt_sigaction and rt_sigprocmask. */
void traps_before(Trace *trace, Thread *thread);
void traps_after(Trace *trace, Thread *thread);
/* `context` is the address of the ucontext_t that the kernel has saved. */
void traps_enter_handler(Trace *trace, const Thread *thread, uint64_t context);
void traps_leave_handler(Trace *trace, Thread *thread); /* Call this before rt_sigreturn. */

/* Returns whether the thread has to stop, for traps_resume(), before it runs natively again. */
bool traps_need_stop(const Thread *thread);
/* Blocks SIGTRAP again, if the program has it blocked, for a thread that is about to run
 * natively. */
bool traps_resume(Trace *trace, Thread *thread);

/* Detaches from a program that has set the trap flag in order to step itself. */
void traps_yield_stepping(Trace *trace);
