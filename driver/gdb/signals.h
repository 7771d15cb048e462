/* The signals that stop threads: what they carry, and whether they are delivered. */
#pragma once

#include "driver/gdb/target.h"

/* Returns the number of a signal with a name such as "SIGSEGV". */
int target_signal_named(const char *name);
/* These two return si_code and si_pid of the signal that stopped the thread. */
int target_signal_code(Target *target, uint32_t thread);
GPid target_signal_sender(Target *target, uint32_t thread);
/* These two save the siginfo of the signal that stopped the thread, and put it in place of a later
 * signal's. */
void target_save_signal(Target *target, uint32_t thread);
void target_restore_signal(Target *target, uint32_t thread);
/* Changes si_addr of the signal that stopped the thread to `to`, if it is `from`. */
void target_move_signal(Target *target, uint32_t thread, uint64_t from, uint64_t to);
/* Keeps the signal that stopped the thread from being delivered. */
void target_drop_signal(Target *target, uint32_t thread);
/* Has the thread take a SIGTRAP when it is resumed, and target_wait() report that. */
void target_raise_trap(Target *target, uint32_t thread);

/* Every signal stops its thread unless this says otherwise. */
void target_stop_on_signal(Target *target, int signal_number, bool stop);
/* A signal is not delivered while it is held. When the hold ends, the stopped thread gets it
 * once. */
void target_hold_signal(Target *target, uint32_t thread, int signal_number, bool hold);
