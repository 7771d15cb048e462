#include "driver/qemu/user/signals.h"

#include <errno.h>
#include <string.h>

#include "driver/qemu/user/handover.h"
#include "driver/qemu/user/memory.h"

enum {
    SET_SIZE = 8,
    LEAST_STACK = 2048,
    MOST_BYTES = 32,
    MAX_FRAME = AREA_STACK - AREA_SPARE_FRAME
};

static uint64_t blockable(uint64_t set)
{
    return set & ~(signal_set(SIGKILL) | signal_set(SIGSTOP));
}

static bool has_handler(const GuestAction *action)
{
    return action->handler > (uintptr_t)SIG_IGN;
}

GuestAction signals_parking_action(const UserProcess *process, uint64_t flags)
{
    const uint64_t kept = SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT | SA_RESETHAND;
    return (GuestAction){process->handler, (flags & kept) | SA_SIGINFO | SA_ONSTACK, 0, UINT64_MAX};
}

/* `action` may be NULL. */
static int64_t exchange_action(UserProcess *process, GuestThread *thread, uint64_t number,
                               const GuestAction *action, GuestAction *old)
{
    const uint64_t given = thread->area + AREA_SCRATCH, returned = given + MOST_BYTES;
    if (action)
        abi_put_action(&thread->cpu, false, action, shared_at(process, given));
    const int64_t result =
        handover_call(process, thread, CALL_SIGACTION,
                      (uint64_t[]){number, action ? given : 0, returned, SET_SIZE});
    *old = abi_get_action(&thread->cpu, false, shared_at(process, returned));
    return result;
}

int64_t signals_sigaction(UserProcess *process, GuestThread *thread, const uint64_t *arguments,
                          bool is_old)
{
    const Cpu *cpu = &thread->cpu;
    const uint64_t number = (uint32_t)arguments[0];
    uint8_t bytes[MOST_BYTES];
    GuestAction old = {0};
    const size_t size = abi_put_action(cpu, is_old, &old, bytes);
    if ((!is_old && arguments[3] != SET_SIZE) || number == 0 || number >= NSIG)
        return -EINVAL;
    if (arguments[1] && !guest_memory_load(cpu->memory, arguments[1], bytes, size))
        return -EFAULT;
    const GuestAction action = abi_get_action(cpu, is_old, bytes);
    const GuestAction given =
        has_handler(&action) ? signals_parking_action(process, action.flags) : action;
    const int64_t result = number == SIGILL ? 0
                                            : exchange_action(process, thread, number,
                                                              arguments[1] ? &given : NULL, &old);
    if (result < 0)
        return result;
    GuestAction *kept = &process->actions[number];
    abi_put_action(cpu, is_old, number == SIGILL || kept->flags || has_handler(kept) ? kept : &old,
                   bytes);
    *kept = arguments[1] ? action : *kept;
    return !arguments[2] || guest_memory_store(cpu->memory, arguments[2], bytes, size) ? 0
                                                                                       : -EFAULT;
}

int64_t signals_sigprocmask(GuestThread *thread, const uint64_t *arguments, bool is_old)
{
    GuestMemory *memory = thread->cpu.memory;
    const size_t size = is_old ? sizeof(uint32_t) : SET_SIZE;
    const uint64_t old = thread->blocked;
    const uint32_t how = (uint32_t)arguments[0];
    uint64_t set = 0;
    if (!is_old && arguments[3] != SET_SIZE)
        return -EINVAL;
    if (arguments[1] && !guest_memory_load(memory, arguments[1], &set, size))
        return -EFAULT;
    if (arguments[1] && how > SIG_SETMASK)
        return -EINVAL;
    if (arguments[1])
        thread->blocked = blockable(how == SIG_BLOCK     ? old | set
                                    : how == SIG_UNBLOCK ? old & ~set
                                                         : set);
    return !arguments[2] || guest_memory_store(memory, arguments[2], &old, size) ? 0 : -EFAULT;
}

static bool is_on_alternate_stack(const GuestThread *thread, uint64_t sp)
{
    return sp - thread->alternate_stack.base < thread->alternate_stack.size;
}

static GuestStack describe_stack(const GuestThread *thread, uint64_t sp)
{
    GuestStack stack = thread->alternate_stack;
    stack.flags = !stack.size ? SS_DISABLE : is_on_alternate_stack(thread, sp) ? SS_ONSTACK : 0;
    return stack;
}

int64_t signals_sigaltstack(UserProcess *process, GuestThread *thread, const uint64_t *arguments)
{
    const Cpu *cpu = &thread->cpu;
    const GuestStack old = describe_stack(thread, cpu->x[process->emulator.convention->sp]);
    uint8_t bytes[MOST_BYTES], old_bytes[MOST_BYTES];
    const size_t size = abi_put_stack(cpu, &old, old_bytes);
    if (arguments[0]) {
        if (!guest_memory_load(cpu->memory, arguments[0], bytes, size))
            return -EFAULT;
        const GuestStack stack = abi_get_stack(cpu, bytes);
        if (old.flags == SS_ONSTACK)
            return -EPERM;
        if (stack.flags > SS_DISABLE)
            return -EINVAL;
        if (stack.flags != SS_DISABLE && stack.size < LEAST_STACK)
            return -ENOMEM;
        thread->alternate_stack =
            stack.flags == SS_DISABLE ? (GuestStack){0} : (GuestStack){stack.base, 0, stack.size};
    }
    return !arguments[1] || guest_memory_store(cpu->memory, arguments[1], old_bytes, size)
               ? 0
               : -EFAULT;
}

/* Has QEMU kill the program with the signal, as if it had no handler for it. */
static void die(UserProcess *process, GuestThread *thread, int number)
{
    process->actions[number] = (GuestAction){0};
    thread->blocked = ~signal_set(number);
    handover_aim_call(process, &thread->cpu, CALL_TGKILL,
                      (uint64_t[4]){(uint64_t)target_pid(process->emulator.target),
                                    (uint64_t)thread->task, (uint64_t)number});
    exchange_action(process, thread, SIGSEGV, &process->actions[number], &(GuestAction){0});
    signals_release(process, thread);
    while (!handover_notice_end(process, true))
        continue;
}

void signals_sigreturn(UserProcess *process, GuestThread *thread, bool is_old)
{
    Cpu *cpu = &thread->cpu;
    uint8_t context[MAX_FRAME];
    const uint64_t address = cpu->x[process->emulator.convention->sp] + (is_old ? 0 : SIGINFO_SIZE);
    if (!guest_memory_load(cpu->memory, address, context, process->layout.size)) {
        die(process, thread, SIGSEGV);
        return;
    }
    /* The program cannot leave user mode through its context. */
    enum { PRIVILEGE = 0x1df };
    const uint32_t privilege = cpu->status & PRIVILEGE;
    abi_get_registers(cpu, context);
    cpu->status = (cpu->status & ~(uint32_t)PRIVILEGE) | privilege;
    memcpy(&thread->blocked, context + process->layout.mask, SET_SIZE);
    thread->blocked = blockable(thread->blocked);
    cpu->monitor.is_open = false;
}

bool signals_take_heard(UserProcess *process, GuestThread *thread)
{
    handover_stop_listening(process, thread);
    if (!thread->heard || thread->blocked & signal_set(thread->heard))
        return false;
    thread->signal = thread->heard;
    thread->heard = 0;
    thread->blocked_in_call = thread->blocked;
    memcpy(thread->siginfo, thread->heard_info, SIGINFO_SIZE);
    return true;
}

/* Linux gives a signal that is sent to a process to its first thread, unless that has it blocked.
 */
void signals_listen(UserProcess *process, GuestThread *thread)
{
    enum { LIBRARY_SIGNALS = 32, LIBRARY_SIGNALS_END = 34 }; /* These are only sent to threads. */
    bool has_handlers = false;
    for (int number = 1; number < NSIG; number++)
        has_handlers |= has_handler(&process->actions[number]) &&
                        !(thread->blocked & signal_set(number)) &&
                        (number < LIBRARY_SIGNALS || number >= LIBRARY_SIGNALS_END);
    if (has_handlers && thread->id == 1 && process->threads->len > 1)
        handover_listen(process, thread);
}

void signals_poll(UserProcess *process, GuestThread *thread)
{
    if (signals_take_heard(process, thread))
        return;
    if (thread->holds_sigill && !(thread->blocked & signal_set(SIGILL))) {
        thread->holds_sigill = false;
        thread->signal = SIGILL;
        thread->blocked_in_call = thread->blocked;
        memset(thread->siginfo, 0, sizeof thread->siginfo);
        memcpy(thread->siginfo, &thread->signal, sizeof thread->signal);
        return;
    }
    /* The slot needs an instruction before its end, which an undefined one would not have. */
    Cpu state = thread->cpu;
    Assembly code = {state.model.isa};
    assemble_barrier(&code);
    state.location = handover_slot(process, &code, 0);
    handover_begin(process, thread, &(Handover){&state, thread->blocked});
    if (handover_await(process, thread, -1))
        handover_end(process, thread, &state);
    thread->blocked_in_call = thread->blocked;
}

/* The frame is a copy of the one that QEMU has made for parking the thread. */
static bool push_frame(UserProcess *process, GuestThread *thread, const GuestAction *action,
                       HandlerEntry *entry)
{
    const Convention *convention = process->emulator.convention;
    Cpu *cpu = &thread->cpu;
    const bool has_restorer = action->flags & GUEST_SA_RESTORER && !cpu_is_riscv(cpu);
    /* On 32-bit Arm, a plain handler's restorer expects a frame with no siginfo_t. */
    const size_t omitted =
        cpu->model.isa == ISA_ARM && has_restorer && !(action->flags & SA_SIGINFO) ? SIGINFO_SIZE
                                                                                   : 0;
    uint8_t frame[MAX_FRAME];
    size_t size = 0;
    const uint8_t *model = handover_frame(process, thread, &size);
    memcpy(frame, model, size);
    memcpy(frame, thread->siginfo, SIGINFO_SIZE);
    uint64_t top = cpu->x[convention->sp];
    const GuestStack stack = describe_stack(thread, top);
    handover_fill(process, frame + SIGINFO_SIZE, cpu, thread->blocked, stack);
    if (action->flags & SA_ONSTACK && stack.flags == 0)
        top = stack.base + stack.size;
    const uint64_t sp = (top - size + omitted) & -UINT64_C(16) & cpu->address_mask;
    /* AArch64's frame ends with a record that links it to the interrupted function's. */
    if (cpu->model.isa == ISA_AARCH64)
        memcpy(frame + size - 16, (uint64_t[]){cpu->x[convention->fp], cpu->x[convention->link]},
               16);
    if (!guest_memory_store(cpu->memory, sp, frame + omitted, size - omitted))
        return false;
    if (cpu->model.isa == ISA_AARCH64)
        cpu->x[convention->fp] = sp + size - 16;
    cpu->x[convention->arguments[0]] = (uint64_t)thread->signal;
    cpu->x[convention->arguments[1]] = sp;
    cpu->x[convention->arguments[2]] = sp + SIGINFO_SIZE;
    cpu->x[convention->sp] = sp;
    cpu->x[convention->link] = has_restorer ? action->restorer : process->restorer;
    const bool is_thumb = cpu->model.isa == ISA_ARM && action->handler & 1;
    cpu->location = cpu_location(action->handler - is_thumb, is_thumb ? DECODE_THUMB : 0);
    cpu->monitor.is_open = false;
    *entry = (HandlerEntry){sp, is_on_alternate_stack(thread, sp) ? stack.base : 0};
    return true;
}

static int32_t code_of(const GuestThread *thread)
{
    int32_t code = 0;
    memcpy(&code, thread->siginfo + 2 * sizeof code, sizeof code);
    return code;
}

static bool was_sent(const GuestThread *thread)
{
    return code_of(thread) <= 0;
}

/* QEMU has already dealt with a signal that is blocked or has no handler, unless it is SIGILL. */
bool signals_deliver(UserProcess *process, GuestThread *thread, HandlerEntry *entry)
{
    const int number = thread->signal;
    const GuestAction action = process->actions[number];
    const bool is_blocked = number == SIGILL && thread->blocked_in_call & signal_set(number);
    const bool is_caught = has_handler(&action) && !is_blocked;
    const bool has_entered = is_caught && push_frame(process, thread, &action, entry);
    thread->signal = 0;
    if (has_entered) {
        thread->is_timed =
            code_of(thread) == SI_TIMER ||
            (!was_sent(thread) && (number == SIGALRM || number == SIGVTALRM || number == SIGPROF));
        thread->blocked = blockable(thread->blocked_in_call | action.mask |
                                    (action.flags & SA_NODEFER ? 0 : signal_set(number)));
        if (action.flags & SA_RESETHAND)
            process->actions[number].handler = (uintptr_t)SIG_DFL;
    } else if (is_caught) {
        die(process, thread, SIGSEGV);
    } else if (is_blocked && was_sent(thread)) {
        thread->holds_sigill = true;
    } else if (number == SIGILL && (!action.handler || !was_sent(thread))) {
        die(process, thread, SIGILL);
    }
    return has_entered;
}

/* The action for SIGILL comes last, and the thread cannot park after that. It goes straight on to
 * return from a second frame. */
void signals_release(UserProcess *process, GuestThread *thread)
{
    const Convention *convention = process->emulator.convention;
    handover_stop_listening(process, thread);
    user_memory_sync(process);
    for (uint32_t number = 1; number < NSIG; number++)
        if (number != SIGILL && has_handler(&process->actions[number]))
            exchange_action(process, thread, number, &process->actions[number], &(GuestAction){0});
    const uint64_t action = thread->area + AREA_SCRATCH, spare = thread->area + AREA_SPARE_FRAME;
    size_t size = 0;
    const uint8_t *model = handover_frame(process, thread, &size);
    memcpy(shared_at(process, spare), model, size);
    handover_fill(process, shared_at(process, spare + SIGINFO_SIZE), &thread->cpu, thread->blocked,
                  thread->alternate_stack);
    abi_put_action(&thread->cpu, false, &process->actions[SIGILL], shared_at(process, action));

    Cpu state = thread->cpu;
    Assembly code = {state.model.isa};
    assemble_system_call(&code);
    assemble_constant(&code, convention->system_call, abi_call_number(code.isa, CALL_SIGRETURN));
    assemble_system_call(&code);
    handover_aim_call(process, &state, CALL_SIGACTION, (uint64_t[]){SIGILL, action, 0, SET_SIZE});
    state.x[convention->sp] = spare;
    state.location = handover_slot(process, &code, 0);
    handover_begin(process, thread, &(Handover){&state, UINT64_MAX});
}
