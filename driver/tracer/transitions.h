/* What begins and ends at the place where a stopped thread stands. These functions read its
 * registers, and return false if it is dying. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* After a return or an indirect jump at `from`, which has led to that level. */
bool transitions_after_jump(Trace *trace, Thread *thread, const Site *from, uint64_t level);
/* The same where it was not seen. */
bool transitions_after_unseen_jump(Trace *trace, Thread *thread);
bool transitions_after_handler(Trace *trace, Thread *thread); /* after rt_sigreturn */
/* Begins whatever begins where the thread stands. May be repeated. */
bool transitions_at_pc(Trace *trace, Thread *thread);
