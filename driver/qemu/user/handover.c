#include "driver/qemu/user/handover.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver/decode/bits.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/target_private.h"

enum {
    SLOTS_SIZE = 4 << 20,
    MAILBOX = 9, /* This register points to the Mailbox. No system call uses it. */
    SPIN_US = 60,
    CHECK_MS = 5, /* A program that dies wakes nobody, so it is looked for this often. */
};

/* The first area holds no thread, but the word that stepcount sleeps on. */
static uint64_t wakeup_address(const UserProcess *process)
{
    return process->shared_address + SLOTS_SIZE;
}

static void assemble_futex(Assembly *code, const Convention *convention, uint32_t mailbox,
                           uint32_t operation)
{
    assemble_constant(code, convention->arguments[1], operation);
    assemble_constant(code, convention->arguments[3], 0);
    assemble_load(code, convention->system_call, mailbox, offsetof(Mailbox, futex_call));
    assemble_system_call(code);
}

/* Waits until the Mailbox's word at that offset is 0. */
static void assemble_wait(Assembly *code, const Convention *convention, uint32_t offset)
{
    const uint8_t *arguments = convention->arguments;
    const uint32_t wait = code->size;
    assemble_sum(code, arguments[0], MAILBOX, offset);
    assemble_load(code, arguments[2], MAILBOX, offsetof(Mailbox, sleeps_if));
    assemble_futex(code, convention, MAILBOX, FUTEX_WAIT);
    assemble_load(code, arguments[0], MAILBOX, offset);
    assemble_branch_unless_zero(code, arguments[0], wait);
}

static void assemble_handler(Assembly *code, const Convention *convention)
{
    const uint8_t *arguments = convention->arguments;
    const uint32_t frame = arguments[1], one = arguments[2];
    assemble_rounding(code, MAILBOX, frame, AREA_BITS);
    assemble_store(code, frame, MAILBOX, offsetof(Mailbox, frame));
    assemble_store(code, convention->link, MAILBOX, offsetof(Mailbox, link));
    assemble_constant(code, one, 1);
    assemble_barrier(code);
    assemble_store(code, one, MAILBOX, offsetof(Mailbox, is_parked));
    assemble_barrier(code);
    assemble_load(code, arguments[0], MAILBOX, offsetof(Mailbox, wakeup));
    assemble_store(code, one, arguments[0], 0);
    assemble_futex(code, convention, MAILBOX, FUTEX_WAKE);

    assemble_wait(code, convention, offsetof(Mailbox, is_parked));
    assemble_barrier(code);
    assemble_constant(code, convention->system_call, abi_call_number(code->isa, CALL_SIGRETURN));
    assemble_system_call(code);
}

void handover_prepare(UserProcess *process)
{
    Assembly code = {process->emulator.model.isa};
    assemble_handler(&code, process->emulator.convention);
    process->handler = handover_slot(process, &code, 0);
    for (uint64_t at = SLOTS_SIZE + AREA_SIZE; at < process->shared_size; at += AREA_SIZE)
        handover_return_area(process, process->shared_address + at);
}

uint64_t handover_take_area(UserProcess *process)
{
    enum { FUTEX_TIME64 = 422 };
    const Isa isa = process->emulator.model.isa;
    const uint64_t area = GPOINTER_TO_SIZE(g_queue_pop_head(&process->free_areas));
    const Mailbox mailbox = {.wakeup = wakeup_address(process),
                             1,
                             isa == ISA_RISCV32 ? FUTEX_TIME64 : abi_call_number(isa, CALL_FUTEX)};
    if (area)
        memcpy(shared_at(process, area), &mailbox, sizeof mailbox);
    return area;
}

/* An area is used again as late as possible, since a child process that leaves may still read it.
 */
void handover_return_area(UserProcess *process, uint64_t area)
{
    g_queue_push_tail(&process->free_areas, GSIZE_TO_POINTER(area));
}

uint8_t *handover_frame(const UserProcess *process, const GuestThread *thread, size_t *size)
{
    const uint64_t offset = mailbox_of(process, thread)->frame % AREA_SIZE;
    *size = AREA_SIZE - offset;
    return shared_at(process, thread->area + offset);
}

uint8_t *handover_context(const UserProcess *process, const GuestThread *thread)
{
    return handover_frame(process, thread, &(size_t){0}) + SIGINFO_SIZE;
}

void handover_fill(const UserProcess *process, uint8_t *context, const Cpu *state, uint64_t blocked,
                   GuestStack stack)
{
    abi_put_registers(state, context);
    stack.flags = stack.size ? stack.flags : SS_DISABLE;
    abi_put_stack(state, &stack, context + process->layout.stack);
    memcpy(context + process->layout.mask, &blocked, sizeof blocked);
}

/* QEMU does not see stepcount's writes, so a slot never changes once it has been written. */
uint64_t handover_slot(UserProcess *process, Assembly *code, DecodeMode mode)
{
    assemble_undefined(code, mode);
    g_autoptr(GBytes) key = g_bytes_new(code->bytes, code->size);
    uint64_t address = GPOINTER_TO_SIZE(g_hash_table_lookup(process->slots, key));
    if (address)
        return address;
    if (process->slot_bytes + code->size > SLOTS_SIZE) {
        target_fail(process->emulator.target,
                    "the program has too many different instructions that "
                    "the fast engine leaves to QEMU; use --engine step");
        return process->handler;
    }
    address = process->shared_address + process->slot_bytes;
    memcpy(shared_at(process, address), code->bytes, code->size);
    process->slot_bytes += (code->size + 3) & ~3U;
    g_hash_table_insert(process->slots, g_steal_pointer(&key), GSIZE_TO_POINTER(address));
    return address;
}

uint64_t handover_call_slot(UserProcess *process)
{
    Assembly code = {process->emulator.model.isa};
    assemble_system_call(&code);
    return handover_slot(process, &code, 0);
}

static void wake(uint64_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, 1);
}

void handover_listen(UserProcess *process, GuestThread *thread)
{
    if (thread->is_listening || thread->is_away || thread->heard || thread->signal)
        return;
    Cpu state = thread->cpu;
    Assembly code = {state.model.isa};
    assemble_wait(&code, process->emulator.convention, offsetof(Mailbox, is_listening));
    state.x[MAILBOX] = thread->area;
    state.location = handover_slot(process, &code, 0);
    mailbox_of(process, thread)->is_listening = 1;
    handover_begin(process, thread, &(Handover){&state, thread->blocked});
    thread->is_away = false;
    thread->is_listening = true;
}

bool handover_has_heard_nothing(const UserProcess *process, const GuestThread *thread)
{
    return thread->is_listening &&
           !__atomic_load_n(&mailbox_of(process, thread)->is_parked, __ATOMIC_SEQ_CST);
}

void handover_stop_listening(UserProcess *process, GuestThread *thread)
{
    if (!thread->is_listening)
        return;
    Mailbox *mailbox = mailbox_of(process, thread);
    __atomic_store_n(&mailbox->is_listening, 0, __ATOMIC_SEQ_CST);
    wake(&mailbox->is_listening);
    thread->is_listening = false;
    thread->is_away = true;
    if (handover_await(process, thread, -1))
        handover_end(process, thread,
                     &(Cpu){.model = thread->cpu.model, .address_mask = thread->cpu.address_mask});
    thread->heard = thread->signal;
    memcpy(thread->heard_info, thread->siginfo, SIGINFO_SIZE);
    thread->signal = 0;
}

void handover_begin(UserProcess *process, GuestThread *thread, const Handover *handover)
{
    handover_stop_listening(process, thread);
    if (process->emulator.target->error)
        return;
    const GuestStack stack = {thread->area + AREA_STACK, 0,
                              handover->lacks_stack ? 0 : AREA_SIZE - AREA_STACK};
    handover_fill(process, handover_context(process, thread), handover->state,
                  handover->blocked & ~signal_set(SIGILL), stack);
    thread->slot = cpu_pc(handover->state);
    thread->is_away = true;
    Mailbox *mailbox = mailbox_of(process, thread);
    __atomic_store_n(&mailbox->is_parked, 0, __ATOMIC_SEQ_CST);
    wake(&mailbox->is_parked);
}

bool handover_has_ended(const UserProcess *process, const GuestThread *thread)
{
    return thread->is_away &&
           __atomic_load_n(&mailbox_of(process, thread)->is_parked, __ATOMIC_SEQ_CST);
}

static bool has_any_ended(const UserProcess *process, const GuestThread *thread)
{
    for (uint32_t i = 0; !thread && i < process->threads->len; i++)
        if (handover_has_ended(process, process->threads->pdata[i]))
            return true;
    return thread && handover_has_ended(process, thread);
}

bool handover_notice_end(UserProcess *process, bool waits)
{
    Target *target = process->emulator.target;
    siginfo_t info = {0};
    if (!target->exited)
        TEMP_FAILURE_RETRY(
            waitid(P_PID, (id_t)target->pid, &info, WEXITED | WNOWAIT | (waits ? 0 : WNOHANG)));
    if (info.si_pid) {
        process->fatal_signal = info.si_code == CLD_EXITED ? 0 : info.si_status;
        emulator_note_end(&process->emulator);
    }
    return target->exited;
}

/* A fork that fails in the child leaves nobody to wait for. */
static bool is_lost(UserProcess *process, const GuestThread *thread)
{
    return handover_notice_end(process, false) ||
           (thread && strchr("XZ", procfs_state(thread->task)));
}

static bool spin(UserProcess *process, const GuestThread *thread)
{
    if (!thread || !spin_is_worthwhile(&process->spinning))
        return false;
    for (const int64_t end = g_get_monotonic_time() + SPIN_US; g_get_monotonic_time() < end;) {
        if (handover_has_ended(process, thread)) {
            spin_succeeded(&process->spinning);
            return true;
        }
    }
    spin_failed(&process->spinning);
    return false;
}

bool handover_await(UserProcess *process, const GuestThread *thread, int timeout_ms)
{
    const Target *target = process->emulator.target;
    uint64_t *wakeup = (uint64_t *)(void *)shared_at(process, wakeup_address(process));
    if (target->error || target->exited)
        return false;
    if (spin(process, thread))
        return true;
    for (int waited = 0; timeout_ms < 0 || waited < timeout_ms;) {
        __atomic_store_n(wakeup, 0, __ATOMIC_SEQ_CST);
        if (has_any_ended(process, thread))
            return true;
        const struct timespec limit = {0, CHECK_MS * 1000000L};
        if (syscall(SYS_futex, wakeup, FUTEX_WAIT, 0, &limit) == 0 || errno == EAGAIN)
            continue;
        if (is_lost(process, thread))
            return false;
        waited += CHECK_MS;
    }
    return false;
}

bool handover_end(UserProcess *process, GuestThread *thread, Cpu *state)
{
    const uint8_t *frame = handover_frame(process, thread, &(size_t){0});
    int32_t info[3]; /* The signal, an error number, and the code of the signal's cause. */
    memcpy(info, frame, sizeof info);
    abi_get_registers(state, frame + SIGINFO_SIZE);
    thread->is_away = false;
    const bool has_moved = cpu_pc(state) != thread->slot;
    if (info[0] != SIGILL || info[2] <= 0 || !has_moved) {
        thread->signal = info[0];
        memcpy(thread->siginfo, frame, SIGINFO_SIZE);
    }
    return has_moved;
}

/* Only a SIGILL that somebody has sent can come in between, and it is kept for later. */
bool handover_run(UserProcess *process, GuestThread *thread, Cpu *state)
{
    handover_stop_listening(process, thread);
    for (bool has_moved = false; !has_moved;) {
        const int signal_number = thread->signal;
        thread->signal = 0;
        handover_begin(process, thread, &(Handover){state, UINT64_MAX});
        if (!handover_await(process, thread, -1))
            return false;
        uint8_t siginfo[SIGINFO_SIZE];
        memcpy(siginfo, thread->siginfo, sizeof siginfo);
        has_moved = handover_end(process, thread, state);
        thread->holds_sigill |= thread->signal != 0;
        thread->signal = signal_number;
        memcpy(thread->siginfo, siginfo, sizeof siginfo);
    }
    return true;
}

void handover_aim_call(UserProcess *process, Cpu *state, CallKind call, const uint64_t arguments[4])
{
    const Convention *convention = process->emulator.convention;
    for (uint32_t i = 0; i < 4; i++)
        state->x[convention->arguments[i]] = arguments[i] & state->address_mask;
    state->x[convention->system_call] = abi_call_number(state->model.isa, call);
    state->location = handover_call_slot(process);
}

int64_t handover_call(UserProcess *process, GuestThread *thread, CallKind call,
                      const uint64_t arguments[4])
{
    Cpu state = thread->cpu;
    handover_aim_call(process, &state, call, arguments);
    if (!handover_run(process, thread, &state))
        return -ESRCH;
    return bits_signed(state.x[process->emulator.convention->result], 8 * cpu_word_size(&state));
}

void handover_keep_busy(UserProcess *process, const GuestThread *thread, bool is_busy)
{
    Mailbox *mailbox = mailbox_of(process, thread);
    __atomic_store_n(&mailbox->sleeps_if, 1 + is_busy, __ATOMIC_SEQ_CST);
    if (is_busy)
        wake(thread->is_listening ? &mailbox->is_listening : &mailbox->is_parked);
}
