/* Follows regions whose thread moves to another stack: coroutines, goroutines and split stacks.
 *
 * The scopes of a stack that is switched away from are parked, with a breakpoint where it will be
 * resumed. Functions that return false have left the thread to its next stop. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* Comes once the module's chosen functions are hooked. */
void switches_hook_module(Trace *trace, const Module *module);

/* For a followed thread at `pc`: attends to a switch that begins there. */
bool switches_begin(Trace *trace, Thread *thread, uint64_t pc);
/* After the return or jump at `from`, which has ROLE_SWITCH. */
void switches_finish(Trace *trace, Thread *thread, const Site *from, uint64_t pc, uint64_t sp);
/* For any thread at `pc`: gives it the scopes that were parked to be resumed there. */
bool switches_resume(Trace *trace, Thread *thread, uint64_t pc);

/* A signal has taken the thread from there into a handler, which is not to be followed. Its scopes
 * are parked until it is back. */
void switches_interrupt(Trace *trace, Thread *thread, const Registers *before);
bool switches_await_handler(const Trace *trace);
void switches_free_suspended(void *suspended);

/* The bounds of a stack that is not the thread's own are unknown, so a jump from it that loads the
 * stack pointer is stepped, if the first of these says so. The second comes after each transfer. */
bool switches_watch_jumps(const Trace *trace);
void switches_check_jump(Trace *trace, Thread *thread, const Site *from, uint64_t pc, uint64_t sp);
