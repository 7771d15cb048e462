/* Leaves a process that stepcount has attached to as it was found. */
#pragma once

#include "driver/gdb/linux/tracee.h"
#include "driver/gdb/target.h"

/* Notes what tracing is going to change, before GDB attaches. A failure is left in the target. */
bool restoring_remember(Target *target);
/* Returns SIGTRAP's action from that time. */
SignalAction target_first_trap_action(const Target *target);
/* Notes that the thread has SIGTRAP blocked, as far as the program knows. */
void target_note_blocked_trap(Target *target, uint32_t thread);
/* Notes the one page of stepcount's in the program that is not mapped from its memory file. */
void target_note_own_page(Target *target, uint64_t address);

/* Call this once GDB has detached. It puts SIGTRAP's blocking back, and its action too if the
 * process still has that procfs_program_id(). With `unmaps`, it unmaps stepcount's memory. */
void restoring_finish(const Target *target, GPid pid, uint64_t program,
                      const SignalAction *trap_action, bool unmaps);
/* Restores the child of a STOP_FORK, and resumes the thread that made it. */
void target_restore_child(Target *target, uint32_t thread, GPid child,
                          const SignalAction *trap_action);
/* Takes the breakpoints and patches out of a process that GDB has let go without that. */
void restoring_rescue(Target *target);
