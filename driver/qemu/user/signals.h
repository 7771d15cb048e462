/* Keeps a program's signal handlers, masks and alternate stacks, since QEMU has stepcount's in
 * their place, and does for them what the kernel would. */
#pragma once

#include "driver/qemu/user/state.h"

/* These do the system calls of those names, and return their results. */
int64_t signals_sigaction(UserProcess *process, GuestThread *thread, const uint64_t *arguments,
                          bool is_old);
int64_t signals_sigprocmask(GuestThread *thread, const uint64_t *arguments, bool is_old);
int64_t signals_sigaltstack(UserProcess *process, GuestThread *thread, const uint64_t *arguments);
void signals_sigreturn(UserProcess *process, GuestThread *thread, bool is_old);

/* Returns the action with which QEMU parks a thread, in place of the program's. */
GuestAction signals_parking_action(const UserProcess *process, uint64_t flags);
/* Call this when a thread can run, and is left parked. */
void signals_listen(UserProcess *process, GuestThread *thread);
/* Makes a signal that came meanwhile the thread's, and returns whether there was one. */
bool signals_take_heard(UserProcess *process, GuestThread *thread);
/* Sees whether a signal is waiting for the thread. */
void signals_poll(UserProcess *process, GuestThread *thread);

typedef struct {
    uint64_t sp;
    uint64_t stack_base; /* This is 0 unless the handler runs on the alternate stack. */
} HandlerEntry;

/* Delivers the thread's signal. Returns true if the thread then stands at the start of a handler.
 * Otherwise the signal was dropped or put off, or has killed the program. */
bool signals_deliver(UserProcess *process, GuestThread *thread, HandlerEntry *entry);
/* Gives QEMU the program's own actions, and lets a parked thread go on by itself for good. */
void signals_release(UserProcess *process, GuestThread *thread);
