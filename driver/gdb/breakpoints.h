/* Breakpoints are counted: one stays until it has been removed as often as it was added. */
#pragma once

#include "driver/gdb/target.h"

void target_add_breakpoint(Target *target, uint64_t address);
bool target_has_breakpoint(const Target *target, uint64_t address);
void target_remove_breakpoint(Target *target, uint64_t address);
/* Removes all breakpoints in a range, however often they were added. The memory may be gone
 * already. */
void target_clear_breakpoints(Target *target, uint64_t start, uint64_t end);
