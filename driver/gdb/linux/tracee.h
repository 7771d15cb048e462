/* Controls one thread with ptrace directly, at times when GDB does not trace it.
 *
 * Each of GDB's steps ends in a SIGTRAP, for which the kernel unblocks that signal and may reset
 * its action. So neither can be read or put back through GDB. Nothing here raises a signal. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/user.h>

/* A signal's action as the kernel takes it. */
typedef struct {
    uint64_t handler, flags, restorer, mask;
} SignalAction;

typedef struct {
    GPid task;
    struct user_regs_struct registers;
    uint64_t system_call; /* The address of a system call instruction, or 0 until one is needed. */
} Tracee;

/* Stops a thread. A system call that this interrupts will be made again. Returns false, with errno
 * set, if the thread cannot be traced or has ended. */
bool tracee_seize(GPid task, Tracee *tracee);
void tracee_release(const Tracee *tracee);

/* These two get and set the signals that the thread blocks. */
uint64_t tracee_mask(const Tracee *tracee);
void tracee_set_mask(const Tracee *tracee, uint64_t mask);

/* These have the thread make a system call, and return whether it succeeded. */
bool tracee_unmap(Tracee *tracee, uint64_t start, uint64_t end);
bool tracee_get_action(Tracee *tracee, int signal_number, SignalAction *action);
bool tracee_set_action(Tracee *tracee, int signal_number, SignalAction action);
