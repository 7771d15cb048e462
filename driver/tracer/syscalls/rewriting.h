/* Follows a program that changes the code from its files: by making it writable, by mapping over
 * it, or through /proc/self/mem. From then on, the engines check such code each time it runs. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/syscall_filter.h"
#include "driver/tracer/thread.h"

bool rewriting_concerns(const SystemCall *call);
void rewriting_before(Trace *trace, Thread *thread, const SystemCall *call);
void rewriting_after(Trace *trace, const Thread *thread);

/* Marks the counts incomplete if code has changed in some way that was not seen. */
void rewriting_check(Trace *trace);
