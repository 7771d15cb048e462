/* Makes the program's system calls: most in QEMU, and those about signals in stepcount. */
#pragma once

#include "driver/qemu/user/state.h"

typedef enum {
    CALL_IS_UNDER_WAY, /* The thread is away, and others may run meanwhile. */
    CALL_HAS_RETURNED,
    CALL_WAS_INTERRUPTED, /* It is to be made again, after the thread's signal. */
    CALL_LEFT_HANDLER,
    CALL_DID_NOT_RETURN, /* It has ended the thread or the program. */
} CallProgress;

/* The thread stands at a system call, and `next` is the location after that. */
CallProgress user_begin_call(UserProcess *process, GuestThread *thread, uint64_t next);
/* Call this once the handover of a call that is under way has ended. */
CallProgress user_end_call(UserProcess *process, GuestThread *thread, uint64_t next);
/* Returns whether the system call that the thread stands at makes a thread. */
bool user_call_makes_thread(const UserProcess *process, const GuestThread *thread);
/* Notices if a call under way has replaced the program. */
void user_notice_exec(UserProcess *process);
