/* Follows regions whose thread moves to another stack: coroutines, goroutines and split stacks.
 *
 * When a thread switches away from a stack, its scopes are suspended, with a breakpoint where that
 * stack will be resumed. Functions that return false have left the thread to its next stop. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* Call this once the module's chosen functions are hooked. */
void switches_hook_module(Trace *trace, const Module *module);

/* Handles a switch that begins at `pc`, if there is one, for a followed thread that stands
 * there. */
bool switches_begin(Trace *trace, Thread *thread, uint64_t pc);
/* Call this after the return or jump at `from`, which has ROLE_SWITCH. */
void switches_finish(Trace *trace, Thread *thread, const Site *from, uint64_t pc, uint64_t sp);
/* Gives a thread that stands at `pc` the suspended scopes that are to be resumed there, if any. */
bool switches_resume(Trace *trace, Thread *thread, uint64_t pc);

/* Suspends a thread's scopes until it is back from a signal handler that is not followed. `before`
 * has its registers from before the signal. Unless `is_exact`, only the pc and the stack pointer
 * need be the same then. */
void switches_interrupt(Trace *trace, Thread *thread, const Registers *before, bool is_exact);
/* Returns whether some scopes are still suspended for such a handler. */
bool switches_await_handler(const Trace *trace);
void switches_free_suspended(void *suspended);

/* The bounds of a stack that is not the thread's own are unknown. A jump from it that loads the
 * stack pointer therefore has to be stepped and checked, if this returns true. The fast
 * engine also has the first few such jumps on a thread's own stack checked. */
bool switches_watch_jumps(const Trace *trace);
/* Makes that check. Call this after each return or indirect jump. */
void switches_check_jump(Trace *trace, Thread *thread, const Site *from, uint64_t pc, uint64_t sp);
