/* Attaches GDB to a process that is running already, and prepares its threads, which may stand
 * anywhere, for being set up. */
#pragma once

#include "driver/gdb/target.h"

/* Implements the backend's `connect`, once GDB has its settings. All threads are then held, and
 * the first stops are each one's STOP_THREAD_START and the first one's STOP_ATTACH. */
void attaching_connect(Target *target);

/* What target_begin_setup() has put aside. */
typedef struct {
    uint64_t mask, system_call;
    bool has_mask;
} SetupState;

/* Between these two calls the thread can run injected code, and no signal interrupts that or loses
 * its sender. The first returns false if the thread is dying. */
bool target_begin_setup(Target *target, uint32_t thread, SetupState *state);
void target_end_setup(Target *target, uint32_t thread, const SetupState *state);
/* Ends the hold, and queues a STOP_ATTACH for each held thread. */
void target_end_attaching(Target *target);

/* Makes sure that no thread is at an address between `entry` and `end`, or will go there when a
 * signal handler returns. Those that are below `steps_end` are stepped past it. Returns false if
 * that fails. Only the threads of a process that is being attached to can be in the way. */
bool target_vacate(Target *target, uint64_t entry, uint64_t steps_end, uint64_t end);
/* Returns whether a word on a stopped thread's stack is in the range, or may be. */
bool target_stack_mentions(Target *target, uint32_t thread, uint64_t start, uint64_t end);
