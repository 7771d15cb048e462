#include "driver/engine/step/remote.h"

#include "driver/engine/step/step_block.h"
#include "driver/gdb/breakpoints.h"
#include "driver/gdb/machines.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/resume.h"
#include "driver/gdb/signals.h"
#include "driver/gdb/target.h"
#include "driver/tracer/engine.h"
#include "driver/tracer/hooks.h"
#include "driver/tracer/options.h"
#include "driver/tracer/quiet_signals.h"
#include "driver/tracer/remote/modules.h"
#include "driver/tracer/remote/stacks.h"
#include "driver/tracer/scopes/scope.h"
#include "driver/tracer/scopes/switches.h"
#include "driver/tracer/state.h"
#include "driver/tracer/thread.h"
#include "driver/tracer/transitions.h"
#include "driver/util/host_facts.h"

enum {
    TIMER_DELAY = 64, /* A timer that fires too fast is held back for so many step commands. */
    /* One jump moves the stack pointer by no more than this, and a signal frame takes more. */
    MAX_POP = 128,
};

typedef struct {
    Engine engine;
    Trace *trace;
    Thread *followed;   /* The thread that is in the middle of a basic block, or NULL. */
    GArray *allocators; /* The addresses of the allocators that always return. */
    bool are_lifted;    /* The breakpoints of those allocators are taken out. */
    struct {
        bool is_due;      /* The followed thread gets a signal with its next step. */
        Registers before; /* The registers before that step. */
        int last;         /* The last signal that was delivered, or 0 if a step has ended since. */
        /* The timer's signal that is held back, or 0. */
        int held;
        uint32_t delay; /* The number of step commands until it is delivered. */
    } signal;
} RemoteEngine;

static void arm(Engine *engine, const Hook *hook)
{
    RemoteEngine *remote = (RemoteEngine *)engine;
    Trace *trace = remote->trace;
    if (!remote_verify(trace, hook->address))
        return;
    target_add_breakpoint(trace->target, hook->address);
    if (target_is_bare(trace->target) && hook->allocator && hook->allocator->is_newlibs)
        g_array_append_val(remote->allocators, hook->address);
}

/* Whatever one of newlib's allocators calls is part of the same allocation. Their breakpoints can
 * therefore be taken out meanwhile, which frees a hardware breakpoint for the return. */
static void lift_allocators(RemoteEngine *remote, bool lift)
{
    for (uint32_t i = 0; lift != remote->are_lifted && i < remote->allocators->len; i++)
        (lift ? target_remove_breakpoint : target_add_breakpoint)(
            remote->trace->target, g_array_index(remote->allocators, uint64_t, i));
    remote->are_lifted = lift;
}

/* A step through a system call may run the next instruction too. A step through a wait for an
 * interrupt would never end, as steps hold interrupts off. And GDB takes the signal of a breakpoint
 * instruction for the end of its step. */
static bool cannot_be_stepped(const Trace *trace, const Instruction *instruction)
{
    static const char *const breakpoints[] = {"bkpt", "brk", "ebreak", "c.ebreak", "int3", NULL};
    return instruction->flow == FLOW_SYSCALL || g_strv_contains(breakpoints, instruction->opcode) ||
           (target_is_bare(trace->target) && g_str_has_prefix(instruction->opcode, "wf"));
}

static bool track_stack(Trace *trace, Thread *thread)
{
    Stepping *state = stepping_of(thread);
    const uint8_t sp = trace->convention->sp;
    if (state->has_moved_sp) {
        const Registers *registers = target_registers(trace->target, thread->id, REGISTER_BIT(sp));
        if (!registers)
            return false;
        state->sp = registers->general[sp];
        state->has_moved_sp = false;
    }
    const uint64_t before = state->sp;
    const uint64_t red_zone = trace->convention->link == REGISTER_NONE ? RED_ZONE_SIZE : 0;
    const StackReach reach = stacks_reach(trace, state->block, state->done, state->plan.end);
    const uint64_t below = (uint64_t)-reach.lowest + red_zone;
    state->sp += (uint64_t)reach.moved;
    state->has_moved_sp = reach.is_lost;
    stacks_extend(trace, thread, before, before - MIN(below, before), NULL);
    return true;
}

/* The warning is unconditional, because nothing tells which processor or version a server has. */
static void warn_of_masks(Trace *trace, const BasicBlock *block)
{
    if (block && block->sites[0]->instruction.mask.kind == WIDE_PREDICATE)
        trace_note(trace, "AVX-512 code ran; on an AMD processor, a gdbserver older than 14 "
                          "corrupts its registers, and the program then goes wrong");
}

/* Decides whether a signal is delivered or held back. A timer that is due again when its handler
 * returns would keep the program from getting any further. */
static void take_signal(RemoteEngine *remote, const Thread *thread, int number)
{
    const bool is_timer = number == SIGALRM || number == SIGVTALRM || number == SIGPROF;
    remote->signal.is_due = !is_timer || number != remote->signal.last || remote->signal.held;
    remote->signal.last = number;
    if (remote->signal.is_due)
        return;
    remote->signal.held = number;
    remote->signal.delay = TIMER_DELAY;
    target_hold_signal(remote->trace->target, thread->id, number, true);
    trace_note(remote->trace,
               "a timer fired faster than its handler could be traced, and was held back");
}

static void release_timer(RemoteEngine *remote, const Thread *thread)
{
    if (!remote->signal.held || remote->signal.is_due)
        return;
    target_hold_signal(remote->trace->target, thread->id, remote->signal.held, false);
    remote->signal.last = remote->signal.held;
    remote->signal.held = 0;
    remote->signal.is_due = true;
}

static void step_once(Target *target, Thread *thread)
{
    Stepping *state = stepping_of(thread);
    state->plan.end = state->done + target_step(target, thread->id, 1);
    state->has_moved_sp = true;
}

/* Delivers the signal with a single step, which shows whether it has a handler. */
static void deliver(RemoteEngine *remote, Thread *thread)
{
    Target *target = remote->trace->target;
    const Registers *registers = target_registers(target, thread->id, GENERAL_REGISTERS);
    if (!registers)
        return;
    remote->signal.before = *registers;
    step_once(target, thread);
}

/* If the step that delivered a signal has entered a handler, suspends the thread's scopes until it
 * is back. */
static void notice_handler(RemoteEngine *remote, Thread *thread)
{
    Trace *trace = remote->trace;
    Stepping *state = stepping_of(thread);
    const uint8_t sp = trace->convention->sp;
    const uint64_t *before = remote->signal.before.general;
    const uint64_t pc = target_pc(trace->target, thread->id);
    const Registers *now = target_registers(trace->target, thread->id, REGISTER_BIT(sp));
    if (!now || now->general[sp] - before[sp] + MAX_POP <= 2 * MAX_POP ||
        (state->block && pc == site_next(state->block->sites[state->done])))
        return;
    if (state->block)
        stepping_report(trace, thread, false);
    switches_interrupt(trace, thread, &remote->signal.before, true);
    remote->followed = NULL;
}

static void advance(Engine *engine, Thread *thread)
{
    RemoteEngine *remote = (RemoteEngine *)engine;
    Trace *trace = remote->trace;
    Stepping *state = stepping_of(thread);
    state->has_moved_sp |= remote->followed != thread;
    const Scope *top = thread_top_scope(thread);
    if (thread_mode(thread) == MODE_NATIVE || (thread_skips_call(thread) && !state->block)) {
        lift_allocators(remote,
                        top && top->kind == SCOPE_ALLOCATOR && top->call.allocator->is_newlibs);
        release_timer(remote, thread);
        remote->signal.is_due = false;
        remote->followed = NULL;
        stepping_run_natively(trace, thread);
        return;
    }
    remote->followed = thread;
    quiet_signals_clear(trace);
    if (state->runs_to_count > 0) {
        target_continue_to(trace->target, thread->id, state->runs_to, state->runs_to_count);
        return;
    }
    if (!state->block && !stepping_begin(trace, thread))
        return;
    warn_of_masks(trace, state->block);
    if (remote->signal.held && (remote->signal.delay-- == 0 || !state->block ||
                                cannot_be_stepped(trace, stepping_first(state))))
        release_timer(remote, thread);
    if (state->block && (!stepping_prepare(trace, thread) || !track_stack(trace, thread)))
        state->block = NULL;
    else if (remote->signal.is_due)
        deliver(remote, thread);
    else if (!state->block)
        target_step(trace->target, thread->id, 1); /* The step raises the program's own fault. */
    else if (cannot_be_stepped(trace, stepping_first(state)))
        stepping_run_to_next(trace, thread);
    else if (remote->signal.held && !state->sequence && !state->block->irregular)
        /* Any step of several may now be empty, and only the last could be checked. */
        step_once(trace->target, thread);
    else
        stepping_go(trace, thread);
}

/* Returns whether a signal handler or another task has reached the breakpoint before the followed
 * frame. */
static bool is_other_frame(Trace *trace, Thread *thread)
{
    const Stepping *state = stepping_of(thread);
    const uint8_t sp = trace->convention->sp;
    if (!state->block || !state->runs_to_count || !cannot_be_stepped(trace, stepping_first(state)))
        return false;
    const Registers *registers = target_registers(trace->target, thread->id, REGISTER_BIT(sp));
    return registers && !state->has_moved_sp && registers->general[sp] != state->sp;
}

/* QEMU reports a step as done, though nothing has run, if a signal comes just as it begins. */
static bool was_step_empty(Trace *trace, Thread *thread)
{
    const Stepping *state = stepping_of(thread);
    const Site *last =
        state->block && !state->runs_to_count ? state->block->sites[state->plan.end - 1] : NULL;
    if (!last || target_pc(trace->target, thread->id) != last->address)
        return false;
    const Instruction *instruction = &last->instruction;
    const uint8_t sp = trace->convention->sp;
    if (instruction->flow != FLOW_RETURN && !instruction->indirect)
        return instruction->flow == FLOW_NEXT || site_target(last) != last->address;
    /* A recursive function can return to its own return. */
    const Registers *now = target_registers(trace->target, thread->id, REGISTER_BIT(sp));
    return now && (!(instruction->writes & REGISTER_BIT(sp)) || now->general[sp] != state->sp);
}

static bool finish_block(Trace *trace, Thread *thread, bool interrupted)
{
    Stepping *state = stepping_of(thread);
    if (stepping_first(state)->flow != FLOW_SYSCALL)
        return stepping_finish(trace, thread, interrupted);
    state->done = target_pc(trace->target, thread->id) != state->block->sites[0]->address;
    stepping_report(trace, thread, false);
    return true;
}

static void abandon(RemoteEngine *remote, const char *reason)
{
    Thread *thread = g_steal_pointer(&remote->followed);
    stepping_remove_breakpoints(remote->trace, thread);
    stepping_of(thread)->block = NULL;
    remote->signal.is_due = false;
    trace_cut_short(remote->trace, "%s", reason);
    scope_leave_all(remote->trace, thread);
}

static bool handle_stop(Engine *engine, Thread *thread, const Stop *stop)
{
    RemoteEngine *remote = (RemoteEngine *)engine;
    Trace *trace = remote->trace;
    Thread *followed = remote->followed;
    const bool interrupted = stop->kind == STOP_SIGNAL;
    if (followed && followed != thread && !interrupted && stepping_of(followed)->runs_to_count) {
        const Stepping *waiting = stepping_of(followed);
        target_continue_to(trace->target, thread->id, waiting->runs_to, waiting->runs_to_count);
        return false;
    }
    if (followed && followed != thread)
        abandon(remote, "another thread stopped the program during a step");
    if (!interrupted && is_other_frame(trace, thread))
        return true;
    Stepping *state = stepping_of(thread);
    const bool is_short = interrupted || was_step_empty(trace, thread);
    state->has_moved_sp |= is_short;
    stepping_remove_breakpoints(trace, thread);
    if (remote->signal.is_due)
        notice_handler(remote, thread);
    remote->signal.is_due = false;
    if (remote->followed && !is_short)
        remote->signal.last = 0;
    if (state->block && !finish_block(trace, thread, is_short))
        return false;
    if (interrupted && remote->followed && target_is_bare(trace->target))
        abandon(remote, "the target was halted in a chosen function");
    else if (interrupted && remote->followed)
        take_signal(remote, thread, stop->signal);
    if (trace->counting_ended)
        release_timer(remote, thread);
    return is_short || state->block || transitions_at_pc(trace, thread);
}

static void retire(Engine *engine, Thread *thread)
{
    RemoteEngine *remote = (RemoteEngine *)engine;
    Trace *trace = remote->trace;
    Stepping *state = stepping_of(thread);
    if (state->block) {
        const bool ends =
            stepping_first(state)->flow == FLOW_SYSCALL
                ? target_is_bare(trace->target) ||
                      machine_call_ends_thread(target_machine(trace->target), state->system_call)
                : state->runs_to_count > 0 && target_is_bare(trace->target);
        state->done += ends && !trace->result->interrupt;
        if (!ends)
            trace_cut_short(trace, "the program ended in the middle of a step");
        stepping_report(trace, thread, false);
    }
    if (switches_await_handler(trace))
        trace_cut_short(trace, "a signal handler did not return to the chosen function that it "
                               "interrupted; if it jumped back in, the rest of that call is lost");
    if (remote->followed == thread)
        remote->followed = NULL;
    stepping_free(thread);
}

static int poll_engine(Engine *engine, bool wholly)
{
    Trace *trace = ((RemoteEngine *)engine)->trace;
    if (target_has_threads(trace->target))
        trace_cut_short(trace, "the target has several threads, and on a remote target the others "
                               "run unseen while one is counted");
    return INT_MAX;
}

static void free_engine(Engine *engine)
{
    g_array_unref(((RemoteEngine *)engine)->allocators);
    g_free(engine);
}

Engine *remote_engine_new(Trace *trace)
{
    RemoteEngine *remote = g_new(RemoteEngine, 1);
    *remote = (RemoteEngine){
        {"step", free_engine, arm, handle_stop, advance, retire, poll_engine, .wake_fd = -1},
        trace,
        .allocators = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    return &remote->engine;
}
