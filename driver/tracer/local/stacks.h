/* Tells the sink where each local thread's stack is, from the process's mappings. */
#pragma once

#include "driver/tracer/initial_stack.h"
#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* Finds a thread's stack. `pointer` is the thread pointer, or 0 for the stack that the program
 * starts on. */
void stacks_find(Trace *trace, Thread *thread, GPid task, uint64_t sp, uint64_t pointer);
/* Tells the sink where the executable's thread-local variables are, once the thread has any. */
void stacks_find_storage(Trace *trace, Thread *thread);
/* Implements Platform.find_stack. It only looks once for each thread. */
bool stacks_find_own(Trace *trace, Thread *thread, const uint64_t *unused);
/* This StackAnnouncer keeps /proc/PID/cmdline, environ and auxv right. The kernel refuses if it was
 * built without CONFIG_CHECKPOINT_RESTORE. */
bool stacks_tell_kernel(Trace *trace, const Thread *thread, const InitialStack *stack, uint64_t sp,
                        uint64_t shift);
