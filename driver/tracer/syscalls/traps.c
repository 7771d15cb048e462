#include "driver/tracer/syscalls/traps.h"

#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "driver/gdb/breakpoints.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/local/injection.h"
#include "driver/gdb/local/optional_stops.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/resume.h"
#include "driver/gdb/signals.h"
#include "driver/gdb/target.h"
#include "driver/tracer/options.h"
#include "driver/tracer/state.h"
#include "driver/tracer/syscall_filter.h"
#include "driver/tracer/thread.h"
#include "driver/util/host_facts.h"

#define TRAP_BIT (UINT64_C(1) << (SIGTRAP - 1))

enum { MASK_SIZE = sizeof(uint64_t), IGNORED = 1 /* This is SIG_IGN. */ };

static bool has_handler(const Trace *trace)
{
    return trace->trap_action.handler > IGNORED;
}

static void set_action(Trace *trace, const SignalAction *action)
{
    trace->trap_action = *action;
    target_check_steps(trace->target, has_handler(trace));
}

static gboolean blocks_trap(void *id, void *thread, void *unused)
{
    return ((const Thread *)thread)->blocks_trap;
}

static void set_blocked(Trace *trace, Thread *thread, bool is_blocked)
{
    thread->blocks_trap = is_blocked;
    trace->filter->sees_masks = g_hash_table_find(trace->threads, blocks_trap, NULL) != NULL;
}

void traps_start_program(Trace *trace, const Thread *thread)
{
    const bool is_ignored = trace->trap_action.handler == IGNORED ||
                            procfs_ignores_signal(target_pid(trace->target), SIGTRAP);
    set_action(trace, &(SignalAction){is_ignored ? IGNORED : 0});
}

/* Has the thread install the action, or else ask for it. */
static bool call_sigaction(Trace *trace, const Thread *thread, SignalAction *action, bool installs)
{
    Target *target = trace->target;
    const uint8_t sp = trace->convention->sp;
    const Registers *registers = target_registers(target, thread->id, REGISTER_BIT(sp));
    if (!registers)
        return false;
    const uint64_t address = registers->general[sp] - RED_ZONE_SIZE - sizeof *action;
    const uint64_t arguments[6] = {SIGTRAP, installs ? address : 0, installs ? 0 : address,
                                   MASK_SIZE};
    int64_t result = 0;
    return target_write(target, address, action, sizeof *action) &&
           target_system_call(target, thread->id, SYS_rt_sigaction, arguments, &result) &&
           target_read(target, address, action, sizeof *action);
}

void traps_adopt(Trace *trace, const Thread *thread, SignalAction action)
{
    set_action(trace, &action);
    if (has_handler(trace) && !procfs_catches_signal(target_pid(trace->target), SIGTRAP))
        call_sigaction(trace, thread, &action, true);
}

bool traps_repair(Trace *trace, Thread *thread)
{
    thread->has_trap_waiting |= thread->stop.took_trap;
    /* A handler that was installed without the C library is looked for now and then. */
    if (!has_handler(trace) && target_was_stepped(trace->target, thread->id))
        return true;
    const GPid task = target_task(trace->target, thread->id);
    const bool is_caught = procfs_catches_signal(task, SIGTRAP);
    if (is_caught == has_handler(trace))
        return true;
    SignalAction action = trace->trap_action;
    /* The trap that dropped the handler may have been that of another stopped thread. */
    const bool is_own = !is_caught && !procfs_has_other_stopped(task);
    /* The kernel drops a handler with SA_RESETHAND when it runs it, which may be what happened. */
    const bool was_reset = action.flags & SA_RESETHAND && thread->signal.number == SIGTRAP;
    if (!is_caught && (was_reset || (is_own && thread->stop.kind == STOP_SIGNAL))) {
        set_action(trace, &(SignalAction){0});
        return true;
    }
    if (is_own)
        set_blocked(trace, thread, true);
    if (!call_sigaction(trace, thread, &action, !is_caught))
        return false;
    set_action(trace, &action);
    return true;
}

bool traps_withhold(Trace *trace, Thread *thread)
{
    if ((!thread->blocks_trap && trace->trap_action.handler != IGNORED) ||
        target_signal_code(trace->target, thread->id) > SI_USER)
        return false;
    thread->has_trap_waiting = has_handler(trace);
    target_drop_signal(trace->target, thread->id);
    return true;
}

/* The new value is read beforehand, since the call may put the old one in the same place. */
void traps_before(Trace *trace, Thread *thread)
{
    G_STATIC_ASSERT(sizeof thread->call.data >= sizeof(SignalAction));
    const SystemCall *call = &thread->call.made;
    if (call->arguments[1])
        target_read(trace->target, call->arguments[1], thread->call.data,
                    call->number == SYS_rt_sigaction ? sizeof(SignalAction) : MASK_SIZE);
}

static void show_blocked(Trace *trace, const Thread *thread, uint64_t address)
{
    uint64_t mask = 0;
    if (thread->blocks_trap && address && target_read(trace->target, address, &mask, sizeof mask))
        target_write(trace->target, address, &(uint64_t){mask | TRAP_BIT}, sizeof mask);
}

static void change_mask(Trace *trace, Thread *thread, int how, uint64_t mask)
{
    if (how == SIG_SETMASK || mask & TRAP_BIT)
        set_blocked(trace, thread, how != SIG_UNBLOCK && mask & TRAP_BIT);
    if (!thread->blocks_trap && thread->has_trap_waiting) {
        thread->has_trap_waiting = false;
        syscall(SYS_tgkill, target_pid(trace->target), target_task(trace->target, thread->id),
                SIGTRAP);
    }
}

void traps_after(Trace *trace, Thread *thread)
{
    const uint64_t *arguments = thread->call.made.arguments;
    if (thread->call.made.number == SYS_rt_sigprocmask) {
        show_blocked(trace, thread, arguments[2]);
        if (arguments[1])
            change_mask(trace, thread, (int)arguments[0], thread->call.data[0]);
        return;
    }
    if (arguments[2] && trace->trap_action.handler == IGNORED)
        target_write(trace->target, arguments[2], &trace->trap_action, sizeof trace->trap_action);
    SignalAction action;
    memcpy(&action, thread->call.data, sizeof action);
    if (arguments[1])
        set_action(trace, &action);
}

void traps_enter_handler(Trace *trace, const Thread *thread, uint64_t context)
{
    show_blocked(trace, thread, context + offsetof(ucontext_t, uc_sigmask));
}

void traps_leave_handler(Trace *trace, Thread *thread)
{
    const Scope *scope = thread_top_scope(thread);
    uint64_t mask = 0;
    if (has_handler(trace) && scope->kind == SCOPE_HANDLER &&
        target_read(trace->target, scope->sp + offsetof(ucontext_t, uc_sigmask), &mask,
                    sizeof mask))
        change_mask(trace, thread, SIG_SETMASK, mask);
}

bool traps_need_stop(const Thread *thread)
{
    return thread->blocks_trap;
}

bool traps_resume(Trace *trace, Thread *thread)
{
    Target *target = trace->target;
    if (!thread->blocks_trap || thread->stop.kind != STOP_REACHED)
        return true;
    /* The thread would come back to a breakpoint that it stands on. */
    if (target_has_breakpoint(target, target_pc(target, thread->id)) &&
        !target_step_now(target, thread->id))
        return false;
    const uint64_t sending[4] = {(uint64_t)procfs_own_id(target_pid(target)),
                                 (uint64_t)procfs_own_id(target_task(target, thread->id)), SIGTRAP};
    const uint64_t blocking[4] = {SIG_BLOCK, TRAP_BIT, 0, MASK_SIZE};
    if (thread->has_trap_waiting &&
        !target_call_on_resume(target, thread->id, SYS_tgkill, sending, false))
        return false;
    thread->has_trap_waiting = false;
    set_blocked(trace, thread, false);
    return target_call_on_resume(target, thread->id, SYS_rt_sigprocmask, blocking, true);
}

void traps_yield_stepping(Trace *trace)
{
    trace_cut_short(trace, "counting ended where the program set the trap flag to step itself, "
                           "which it cannot do while it is followed");
    trace_detach(trace);
}
