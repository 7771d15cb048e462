/* Chooses which optional events of a local program GDB stops for, or reports. */
#pragma once

#include "driver/gdb/launch.h"
#include "driver/gdb/target.h"

/* Asks for STOP_LINKING once the dynamic linker has mapped the program's libraries, before it runs
 * any of their code. The stop may come earlier too. */
void target_watch_linking(Target *target, bool watch);
/* Has `take` called when GDB lets a child go. That may be in the middle of another call, since GDB
 * moves no thread until the child of a vfork is done with the memory. */
void target_report_children(Target *target, void (*take)(void *context, Child child),
                            void *context);
/* Asks for STOP_RANDOM at each getrandom that is not stepped. This slows down all system calls. */
void target_watch_random(Target *target);
/* Asks for STOP_FORK. */
void target_watch_forks(Target *target);
/* While this is on, a SIGTRAP that was sent to the program is told apart from the end of a step.
 * That makes stepping slower. */
void target_check_steps(Target *target, bool on);

/* While this is on, signals do not stop target_step_now(); they are sent again afterwards. */
void target_defer_signals(Target *target, bool on);
/* Drops the signal that stopped the thread if the program ignores it, and says whether it did.
 * With a signal to deliver, GDB does not get a step past a breakpoint. */
bool target_drop_ignored(Target *target, uint32_t thread, int signal_number);
