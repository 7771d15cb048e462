/* Has the trace see the few system calls that bear on it: see filter.h.
 *
 * A thread that is followed is stepped through such a call. One that runs natively is followed from
 * the C library's function for that call until the function returns. Functions that return false
 * have left the thread to its next stop. */
#pragma once

#include "driver/tracer/engine.h"

/* Comes at each exec. */
void calls_start_program(Trace *trace);
/* From now on the filter is kept at `place`; NULL takes it back. */
void calls_move_filter(Trace *trace, CallFilter *place);
void calls_watch_code(Trace *trace, CodeRange range);
void calls_unwatch_code(Trace *trace, uint64_t start, uint64_t end);

/* Other modules may have functions that share a name with its own, and do something else. */
bool calls_is_c_library(const Module *module);
void calls_hook_module(Trace *trace, const Module *module);
/* Instead, on a remote target, whose system calls cannot be stepped. */
void calls_hook_mprotect(Trace *trace);
/* For a thread at a hook that has a wrapper. */
bool calls_enter_wrapper(Trace *trace, Thread *thread, const Hook *hook);

/* These are for a thread that stands at a system call instruction. */
bool calls_read(Trace *trace, const Thread *thread, SystemCall *call);
bool calls_is_wanted(Trace *trace, const SystemCall *call);
bool calls_before(Trace *trace, Thread *thread, const Site *site);

/* One of these follows calls_before(): once the call has ended, or if it was not begun. */
bool calls_after(Trace *trace, Thread *thread);
bool calls_cancel(Trace *trace, Thread *thread);
