/* Has a parked thread of QEMU's run a little code, with registers of stepcount's choice. */
#pragma once

#include "driver/qemu/assembler.h"
#include "driver/qemu/user/state.h"

/* Lays the shared memory out, once it is mapped. */
void handover_prepare(UserProcess *process);
/* Returns a cleared area, or 0 if all are in use. */
uint64_t handover_take_area(UserProcess *process);
void handover_return_area(UserProcess *process, uint64_t area);

static inline uint8_t *shared_at(const UserProcess *process, uint64_t address)
{
    return process->shared + (address - process->shared_address);
}

static inline Mailbox *mailbox_of(const UserProcess *process, const GuestThread *thread)
{
    return (Mailbox *)(void *)shared_at(process, thread->area);
}

/* These return the parked thread's signal frame, which ends where its area does, and its context.
 */
uint8_t *handover_frame(const UserProcess *process, const GuestThread *thread, size_t *size);
uint8_t *handover_context(const UserProcess *process, const GuestThread *thread);
/* Writes all that a context has. A stack with a size of 0 is disabled. */
void handover_fill(const UserProcess *process, uint8_t *context, const Cpu *state, uint64_t blocked,
                   GuestStack stack);

/* Returns the address of a slot that has the code, and then an undefined instruction. */
uint64_t handover_slot(UserProcess *process, Assembly *code, DecodeMode mode);
uint64_t handover_call_slot(UserProcess *process);

typedef struct {
    const Cpu *state;
    uint64_t blocked;
    /* The frame is to go where the stack pointer is, so that a new task gets a frame of its own. */
    bool lacks_stack;
} Handover;

void handover_begin(UserProcess *process, GuestThread *thread, const Handover *handover);
bool handover_has_ended(const UserProcess *process, const GuestThread *thread);
/* Waits until `thread`, or else any thread that is away, has parked. Returns false if none has in
 * that time, which has no limit if it is negative, or if the program is gone. */
bool handover_await(UserProcess *process, const GuestThread *thread, int timeout_ms);
/* Reads the registers of a thread that has parked. Notes the signal, unless that is only the one at
 * the end of a slot. Returns whether the thread has moved. */
bool handover_end(UserProcess *process, GuestThread *thread, Cpu *state);
/* Does those three with all signals blocked. Returns false if the program is gone. */
bool handover_run(UserProcess *process, GuestThread *thread, Cpu *state);

/* Has a parked thread wait with the program's mask, until the next handover. It takes a signal that
 * is sent to the whole process, which would otherwise interrupt another thread's system call. */
void handover_listen(UserProcess *process, GuestThread *thread);
/* Tells whether the thread is listening, and no signal has come. */
bool handover_has_heard_nothing(const UserProcess *process, const GuestThread *thread);
void handover_stop_listening(UserProcess *process, GuestThread *thread);

/* Puts a system call and its arguments in the registers. */
void handover_aim_call(UserProcess *process, Cpu *state, CallKind call,
                       const uint64_t arguments[4]);
/* Makes a system call for stepcount, and returns its result. */
int64_t handover_call(UserProcess *process, GuestThread *thread, CallKind call,
                      const uint64_t arguments[4]);

/* Has the parked thread spin, or sleep again. */
void handover_keep_busy(UserProcess *process, const GuestThread *thread, bool is_busy);
/* Returns whether the program has ended, and if so queues that stop. */
bool handover_notice_end(UserProcess *process, bool waits);
