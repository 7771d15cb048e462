/* Works out which scopes begin and end at the place where a stopped thread stands. These functions
 * read the thread's registers, and return false if they have left it to its next stop. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* Ends the scopes that the return or indirect jump at `from` has left. `level` is the thread's new
 * level; see scopes/link_stack.h. */
bool transitions_after_jump(Trace *trace, Thread *thread, const Site *from, uint64_t level);
/* Does the same after a return or jump that was not stepped. */
bool transitions_after_unseen_jump(Trace *trace, Thread *thread);
/* Does the same after rt_sigreturn. */
bool transitions_after_handler(Trace *trace, Thread *thread);
/* Handles the hook at the thread's pc, and begins the scopes that begin there. This may be called
 * again at the same place. */
bool transitions_at_pc(Trace *trace, Thread *thread);
