/* Handles the few system calls that affect the tracing, which syscall_filter.h picks out.
 *
 * A thread that is followed is stepped through such a call. One that runs natively is followed from
 * the C library's wrapper for that call until the wrapper returns. Functions that return false have
 * left the thread to its next stop. */
#pragma once

#include "driver/tracer/hooks.h"
#include "driver/tracer/options.h"
#include "driver/tracer/syscall_filter.h"
#include "driver/tracer/thread.h"

/* Call this at each exec. */
void syscalls_start_program(Trace *trace);
/* Moves the filter to `place`, or with NULL back into the Trace. */
void syscalls_move_filter(Trace *trace, SyscallFilter *place);
void syscalls_watch_code(Trace *trace, CodeRange range);
void syscalls_unwatch_code(Trace *trace, uint64_t start, uint64_t end);

void syscalls_hook_module(Trace *trace, const Module *module);
/* Call this for a thread at a hook that has a wrapper. */
bool syscalls_enter_wrapper(Trace *trace, Thread *thread, const Hook *hook);

/* These are for a thread that stands at a system call instruction. */
bool syscalls_read(Trace *trace, const Thread *thread, SystemCall *call);
bool syscalls_is_wanted(Trace *trace, const SystemCall *call);
bool syscalls_before(Trace *trace, Thread *thread, const Site *site);

/* One of these follows syscalls_before(): once the call has ended, or if it was not begun. */
bool syscalls_after(Trace *trace, Thread *thread);
bool syscalls_cancel(Trace *trace, Thread *thread);
