/* A program's processor time is QEMU's, but it is stepcount that does the program's work. So the
 * time of interpreting is added to what the program reads. Its timers only run if QEMU does, which
 * therefore spins meanwhile if there are any. */
#pragma once

#include "driver/qemu/user/state.h"

/* Call these around each turn of a thread. */
void cpu_time_begin_turn(UserProcess *process, const GuestThread *thread);
void cpu_time_end_turn(UserProcess *process, GuestThread *thread);
/* Call this when a system call with these arguments has succeeded. */
void cpu_time_note_call(UserProcess *process, const GuestThread *thread, const uint64_t *arguments);
