#include "driver/qemu/user/system_calls.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <string.h>

#include "driver/decode/bits.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/remote/state.h"
#include "driver/gdb/target_private.h"
#include "driver/qemu/user/cpu_time.h"
#include "driver/qemu/user/handover.h"
#include "driver/qemu/user/memory.h"
#include "driver/qemu/user/signals.h"

enum { POLL_US = 20 };

/* The registers of the arguments follow each other in all of the instruction sets. */
static const uint64_t *arguments_of(const UserProcess *process, const GuestThread *thread)
{
    return &thread->cpu.x[process->emulator.convention->arguments[0]];
}

static CallKind kind_of(const UserProcess *process, const GuestThread *thread)
{
    return abi_call_kind(thread->cpu.model.isa,
                         thread->cpu.x[process->emulator.convention->system_call]);
}

bool user_call_makes_thread(const UserProcess *process, const GuestThread *thread)
{
    return kind_of(process, thread) == CALL_CLONE &&
           (arguments_of(process, thread)[0] & (CLONE_VM | CLONE_VFORK)) == CLONE_VM;
}

static CallProgress give_result(const UserProcess *process, GuestThread *thread, int64_t result,
                                uint64_t next)
{
    if (process->emulator.target->exited)
        return CALL_DID_NOT_RETURN;
    thread->cpu.x[process->emulator.convention->result] =
        (uint64_t)result & thread->cpu.address_mask;
    thread->cpu.location = next;
    return CALL_HAS_RETURNED;
}

/* Waits for a new task to park for the first time, and gives it the registers that clone would. */
static bool meet_child(UserProcess *process, GuestThread *child, uint64_t sp, uint64_t next)
{
    const Convention *convention = process->emulator.convention;
    const uint32_t stack_argument = convention->arguments[1];
    const Cpu parent = child->cpu;
    child->is_away = true;
    if (!handover_await(process, child, -1))
        return false;
    handover_end(process, child, &child->cpu);
    child->cpu.x[convention->sp] = sp ? sp : parent.x[convention->sp];
    child->cpu.x[stack_argument] = parent.x[stack_argument];
    child->cpu.x[convention->system_call] = parent.x[convention->system_call];
    child->cpu.location = next;
    return true;
}

static void adopt_child(UserProcess *process, const GuestThread *parent, GPid task, uint64_t area,
                        uint64_t next)
{
    const bool is_thread = user_call_makes_thread(process, parent);
    GuestThread *child = g_new(GuestThread, 1);
    *child =
        (GuestThread){parent->cpu, .task = task, area, .blocked = parent->blocked,
                      .alternate_stack = is_thread ? (GuestStack){0} : parent->alternate_stack};
    child->cpu.known_system_registers &= ~REGISTER_BIT(X_THREAD_POINTER);
    const bool has_parked = meet_child(
        process, child, parent->call == CALL_CLONE ? arguments_of(process, parent)[1] : 0, next);
    if (has_parked && is_thread) {
        child->id = emulator_add_thread(&process->emulator, &child->cpu);
        g_ptr_array_add(process->threads, child);
        return;
    }
    process->has_forked |= !is_thread;
    if (has_parked)
        signals_release(process, child);
    g_free(child);
    handover_return_area(process, area);
}

/* The new task starts on the stack of an area of its own, and parks there. */
static int64_t make_task(UserProcess *process, GuestThread *thread, uint64_t next)
{
    const Convention *convention = process->emulator.convention;
    const uint64_t area = handover_take_area(process);
    if (!area) {
        target_fail(process->emulator.target,
                    "the program has more than %u threads, which is the "
                    "most that the fast engine can follow under QEMU",
                    process->threads->len);
        return -EAGAIN;
    }
    Cpu state = thread->cpu;
    const uint64_t *given = arguments_of(process, thread);
    handover_aim_call(process, &state, CALL_CLONE,
                      (uint64_t[]){thread->call == CALL_FORK ? SIGCHLD : given[0], area + AREA_SIZE,
                                   given[2], given[3]});
    state.x[convention->sp] = thread->area + AREA_SIZE;
    user_memory_sync(process);
    handover_begin(process, thread, &(Handover){&state, UINT64_MAX, .lacks_stack = true});
    if (!handover_await(process, thread, -1))
        return -ESRCH;
    const int64_t result = handover_end(process, thread, &state)
                               ? bits_signed(state.x[convention->result], 32)
                               : -EAGAIN;
    if (result > 0)
        adopt_child(process, thread, (GPid)result, area, next);
    else
        handover_return_area(process, area);
    return result;
}

/* Some calls wait with another mask. QEMU would deliver several signals at once under that, each on
 * top of the last, so it is made the mask of the handover instead. Returns whether the call has
 * one. */
static bool take_mask(const UserProcess *process, GuestThread *thread, Cpu *state)
{
    const Convention *convention = process->emulator.convention;
    uint64_t *arguments = &state->x[convention->arguments[0]];
    uint64_t *given = thread->call == CALL_SIGSUSPEND    ? arguments
                      : thread->call == CALL_PPOLL       ? arguments + 3
                      : thread->call == CALL_EPOLL_PWAIT ? arguments + 4
                      : thread->call == CALL_PSELECT     ? arguments + 5
                                                         : NULL;
    uint64_t address = given ? *given : 0;
    if (address && thread->call == CALL_PSELECT)
        guest_memory_load(state->memory, *given, memset(&address, 0, sizeof address),
                          cpu_word_size(state));
    if (!address || !guest_memory_load(state->memory, address, &thread->blocked_in_call,
                                       sizeof thread->blocked_in_call))
        return false;
    *given = 0;
    if (thread->call == CALL_SIGSUSPEND) {
        memcpy(arguments,
               (uint64_t[]){thread->area + offsetof(Mailbox, is_listening), FUTEX_WAIT, 0, 0},
               4 * sizeof *arguments);
        state->x[convention->system_call] = mailbox_of(process, thread)->futex_call;
    }
    return true;
}

static bool only_waits(const GuestThread *thread, const uint64_t *arguments)
{
    const uint32_t operation = (uint32_t)arguments[1] & (uint32_t)FUTEX_CMD_MASK;
    return thread->call == CALL_FUTEX &&
           (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET);
}

static void note_writers(UserProcess *process)
{
    bool has_writers = false;
    for (uint32_t i = 0; i < process->threads->len; i++) {
        const GuestThread *thread = process->threads->pdata[i];
        has_writers |= thread->is_away && thread->may_write;
    }
    process->emulator.memory->has_other_writers = has_writers;
}

/* Waits until the thread has parked, or its task is in one of those states. */
static void await_state(UserProcess *process, const GuestThread *thread, const char *states)
{
    while (!handover_has_ended(process, thread) && !strchr(states, procfs_state(thread->task)))
        g_usleep(POLL_US);
}

/* Some calls change memory in ways that other threads must see at once. The others may block. */
static CallProgress follow_call(UserProcess *process, GuestThread *thread, uint64_t next)
{
    const bool is_alone = process->threads->len == 1;
    if (thread->call == CALL_EXIT || thread->call == CALL_EXIT_GROUP) {
        await_state(process, thread, "XZ");
        thread->has_ended = !handover_has_ended(process, thread);
        if (thread->has_ended && (is_alone || thread->call == CALL_EXIT_GROUP))
            handover_notice_end(process, true);
    } else if (thread->call == CALL_MMAP || thread->call == CALL_CHANGE_MAPPINGS) {
        handover_await(process, thread, -1);
    } else if (thread->call == CALL_FUTEX && thread->may_write && !is_alone) {
        await_state(process, thread, "SXZ");
    } else if (is_alone) {
        handover_await(process, thread, 0);
    }
    if (thread->has_ended || process->emulator.target->exited)
        return CALL_DID_NOT_RETURN;
    return handover_has_ended(process, thread) ? user_end_call(process, thread, next)
                                               : CALL_IS_UNDER_WAY;
}

/* Syncing all pages would cost a program with much data more than the work between its calls. */
static void sync_for_call(UserProcess *process, const GuestThread *thread)
{
    const Cpu *cpu = &thread->cpu;
    const uint64_t *arguments = arguments_of(process, thread);
    const CallBuffer *buffers = NULL;
    const int count = abi_call_buffers(cpu->model.isa,
                                       cpu->x[process->emulator.convention->system_call], &buffers);
    if (count < 0 || process->caches_shared)
        user_memory_sync(process);
    /* QEMU ignores an address's tag on AArch64. */
    for (int i = 0; i < count; i++)
        guest_memory_sync_range(cpu->memory, arguments[buffers[i].argument] & bits_low(56),
                                buffers[i].size ? buffers[i].size
                                                : arguments[buffers[i].argument + 1]);
}

static CallProgress pass_on(UserProcess *process, GuestThread *thread, uint64_t next)
{
    const uint64_t *arguments = arguments_of(process, thread);
    thread->may_write = !only_waits(thread, arguments);
    Cpu state = thread->cpu;
    thread->has_mask_in_call = take_mask(process, thread, &state);
    state.location = handover_call_slot(process);
    sync_for_call(process, thread);
    handover_begin(process, thread, &(Handover){&state, thread->blocked_in_call});
    note_writers(process);
    return follow_call(process, thread, next);
}

static CallProgress change_mask(UserProcess *process, GuestThread *thread, uint64_t next)
{
    const uint64_t before = thread->blocked;
    const bool leaves = thread->call == CALL_SIGRETURN || thread->call == CALL_OLD_SIGRETURN;
    if (leaves)
        signals_sigreturn(process, thread, thread->call == CALL_OLD_SIGRETURN);
    else
        give_result(process, thread,
                    signals_sigprocmask(thread, arguments_of(process, thread),
                                        thread->call == CALL_OLD_SIGPROCMASK),
                    next);
    /* A signal that was waiting comes before the next instruction. After a timer's handler it waits
     * for the end of the turn, or a timer that is faster than stepcount would stop the program. */
    if (before & ~thread->blocked && !(leaves && thread->is_timed))
        signals_poll(process, thread);
    return process->emulator.target->exited ? CALL_DID_NOT_RETURN
           : leaves                         ? CALL_LEFT_HANDLER
                                            : CALL_HAS_RETURNED;
}

CallProgress user_begin_call(UserProcess *process, GuestThread *thread, uint64_t next)
{
    const uint64_t *arguments = arguments_of(process, thread);
    if (signals_take_heard(process, thread))
        return CALL_WAS_INTERRUPTED;
    thread->call = kind_of(process, thread);
    thread->blocked_in_call = thread->blocked;
    switch (thread->call) {
    case CALL_SIGACTION:
    case CALL_OLD_SIGACTION:
        return give_result(
            process, thread,
            signals_sigaction(process, thread, arguments, thread->call == CALL_OLD_SIGACTION),
            next);
    case CALL_SIGALTSTACK:
        return give_result(process, thread, signals_sigaltstack(process, thread, arguments), next);
    case CALL_SIGPROCMASK:
    case CALL_OLD_SIGPROCMASK:
    case CALL_SIGRETURN:
    case CALL_OLD_SIGRETURN:
        return change_mask(process, thread, next);
    case CALL_CLONE:
    case CALL_FORK:
        return give_result(process, thread, make_task(process, thread, next), next);
    case CALL_CLONE3:
        return give_result(process, thread, -ENOSYS, next); /* This is QEMU's answer too. */
    default:
        return pass_on(process, thread, next);
    }
}

CallProgress user_end_call(UserProcess *process, GuestThread *thread, uint64_t next)
{
    Cpu *cpu = &thread->cpu;
    Cpu state = *cpu;
    sync_for_call(process, thread);
    const bool has_moved = handover_end(process, thread, &state);
    const int64_t result = has_moved ? bits_signed(state.x[process->emulator.convention->result],
                                                   8 * cpu_word_size(cpu))
                                     : -EINTR;
    note_writers(process);
    if (thread->call == CALL_MMAP || thread->call == CALL_CHANGE_MAPPINGS ||
        thread->call == CALL_FLUSH_CODE)
        user_memory_forget_mappings(process);
    if (thread->call == CALL_SET_TLS)
        cpu->known_system_registers &= ~REGISTER_BIT(X_THREAD_POINTER);
    /* A call with a mask of its own is never restarted. */
    if (!has_moved && !thread->has_mask_in_call)
        return CALL_WAS_INTERRUPTED;
    if (result >= 0)
        cpu_time_note_call(process, thread, arguments_of(process, thread));
    return give_result(process, thread, result, next);
}

void user_notice_exec(UserProcess *process)
{
    for (uint32_t i = 0; !process->is_released && i < process->threads->len; i++) {
        const GuestThread *thread = process->threads->pdata[i];
        if (thread->is_away && thread->call == CALL_EXEC && !user_memory_exists(process))
            process->is_released = process->emulator.target->remote->was_lost = true;
    }
}
