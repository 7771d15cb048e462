/* Breakpoints in a local program, whose bytes the program itself may overwrite or copy. */
#pragma once

#include "driver/gdb/target.h"
#include "driver/gdb/target_private.h"

/* These two implement the backend's operations. */
bool local_breakpoint_insert(Target *target, uint64_t address, Breakpoint *breakpoint);
void local_breakpoint_delete(Target *target, uint64_t address, Breakpoint *breakpoint);

/* GDB takes out of a forked child only the breakpoints that it has when it learns of the fork. This
 * takes out those that were deleted between the fork and then. */
void local_breakpoints_clear_child(const Target *target, GPid child);

/* Returns whether a breakpoint at `address` has replaced bytes of the program's code. */
bool target_has_trap_byte(const Target *target, uint64_t address);
/* Moves a breakpoint into a debug register, where nothing can overwrite it. Returns false if no
 * register is free. */
bool target_use_debug_register(Target *target, uint64_t address);
/* Lifts the breakpoints in a range: takes them out of the memory, but keeps them in the table. */
void target_lift_breakpoints(Target *target, uint64_t start, uint64_t end);
/* Puts back the breakpoints that were lifted or overwritten. If the program has restored its code
 * from a copy that had a breakpoint or a patch in it, the original bytes are restored first. */
void target_renew_breakpoints(Target *target, uint64_t start, uint64_t end);
/* Returns the address of a breakpoint or a patch in the range that has been overwritten, or 0. */
uint64_t target_find_overwritten(Target *target, uint64_t start, uint64_t end);
