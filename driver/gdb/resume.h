/* Resumes threads, hiding the cases in which GDB would not do as it is asked. */
#pragma once

#include "driver/gdb/target.h"

void target_continue(Target *target, uint32_t thread);
/* Continues a thread for which only the breakpoints at `addresses` matter. */
void target_continue_to(Target *target, uint32_t thread, const uint64_t *addresses, size_t count);
/* Starts up to `count` steps, and returns how many. A signal's handler is stepped into. */
uint32_t target_step(Target *target, uint32_t thread, uint32_t count);
/* Makes one step and waits for it. If something else stops the thread, this returns false and
 * leaves that stop to target_wait(). */
bool target_step_now(Target *target, uint32_t thread);
