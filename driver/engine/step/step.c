/* Steps a local process. Much of this is about how Linux delivers signals and restarts system
 * calls. */
#include "driver/engine/step/step.h"

#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "driver/engine/step/exclusive.h"
#include "driver/engine/step/rseq_step.h"
#include "driver/engine/step/step_block.h"
#include "driver/gdb/breakpoints.h"
#include "driver/gdb/linux/host.h"
#include "driver/gdb/local/holding.h"
#include "driver/gdb/machines.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/resume.h"
#include "driver/gdb/signals.h"
#include "driver/gdb/target.h"
#include "driver/program/image/blocks.h"
#include "driver/program/image/image.h"
#include "driver/tracer/engine.h"
#include "driver/tracer/hooks.h"
#include "driver/tracer/local/signals.h"
#include "driver/tracer/options.h"
#include "driver/tracer/quiet_signals.h"
#include "driver/tracer/scopes/scope.h"
#include "driver/tracer/state.h"
#include "driver/tracer/syscalls/syscalls.h"
#include "driver/tracer/syscalls/traps.h"
#include "driver/tracer/thread.h"
#include "driver/tracer/transitions.h"

typedef struct {
    Engine engine;
    Trace *trace;
    uint64_t blocks_begun;
    GPtrArray *held; /* The Threads that wait for other threads' basic blocks to end. */
} StepEngine;

static bool is_in_system_call(const Stepping *state)
{
    return state->block && stepping_first(state)->flow == FLOW_SYSCALL;
}

/* Returns whether a thread that a signal has stopped at a system call instruction may be in that
 * call already. */
static bool may_be_rewound(const Trace *trace, uint64_t number)
{
    return host.rewinds_calls && number != SYS_rt_sigreturn &&
           !machine_call_ends_thread(target_machine(trace->target), number);
}

static bool finish_system_call(Trace *trace, Thread *thread, bool interrupted)
{
    Stepping *state = stepping_of(thread);
    const uint64_t address = state->block->sites[0]->address;
    if (interrupted && target_pc(trace->target, thread->id) == address &&
        !may_be_rewound(trace, state->system_call)) {
        state->block = NULL;
        return syscalls_cancel(trace, thread);
    }
    bool is_under_way = false;
    if (!host_examine_call(trace->target, thread->id, address, state->system_call, &is_under_way))
        return false;
    if (is_under_way)
        return true;
    state->done = 1;
    stepping_report(trace, thread, false);
    if (state->system_call == SYS_rt_sigreturn)
        return transitions_after_handler(trace, thread);
    if (!host_hide_step(trace->target, thread->id) || !syscalls_after(trace, thread))
        return false;
    /* A SIGTRAP that the thread sent itself has taken the place of the step's. */
    const bool traps = !interrupted &&
                       (state->system_call == SYS_tgkill || state->system_call == SYS_tkill) &&
                       target_signal_code(trace->target, thread->id) == SI_TKILL;
    if (traps)
        target_raise_trap(trace->target, thread->id);
    return !traps;
}

/* The thread stands at a handler's first instruction, below the context that the kernel saved. */
static bool enter_handler(Trace *trace, Thread *thread)
{
    Stepping *state = stepping_of(thread);
    const uint8_t sp = trace->convention->sp;
    const Registers *registers = target_registers(trace->target, thread->id, REGISTER_BIT(sp));
    if (!registers)
        return false;
    const uint64_t frame = registers->general[sp] + host.context_offset;
    ucontext_t context = {0};
    target_read(trace->target, frame, &context, host.context_pc_offset + sizeof(uint64_t));
    /* An interrupted system call has either failed with EINTR, or will be made again. */
    if (state->block) {
        state->done = G_STRUCT_MEMBER(uint64_t, &context, host.context_pc_offset) !=
                      state->block->sites[0]->address;
        stepping_report(trace, thread, false);
    }
    const uint64_t base = (uint64_t)context.uc_stack.ss_sp;
    scope_enter_handler(trace, thread, frame, frame - base < context.uc_stack.ss_size ? base : 0);
    thread->call.is_pending = false;
    traps_enter_handler(trace, thread, frame);
    return true;
}

static bool finish_block(Trace *trace, Thread *thread, bool interrupted)
{
    return is_in_system_call(stepping_of(thread)) ? finish_system_call(trace, thread, interrupted)
                                                  : stepping_finish(trace, thread, interrupted);
}

static gboolean holds_up(void *id, void *other, void *last)
{
    const Stepping *state = stepping_of(other);
    return state->block && state->begun <= *(const uint64_t *)last && !is_in_system_call(state);
}

static void hold(StepEngine *stepper, Thread *thread)
{
    stepping_of(thread)->held_at = stepper->blocks_begun;
    g_ptr_array_add(stepper->held, thread);
}

/* Holds a thread that is about to free a heap block while other threads are in basic blocks. One of
 * those may hold the last access to the heap block, which has to be reported first. */
static bool must_wait(StepEngine *stepper, Thread *thread)
{
    Stepping *state = stepping_of(thread);
    const Trace *trace = stepper->trace;
    const Hook *hook = hooks_find(trace, target_pc(trace->target, thread->id));
    if (state->held_at || !hook || !hook->allocator || !hook->allocator->block ||
        !g_hash_table_find(trace->threads, holds_up, &stepper->blocks_begun)) {
        state->held_at = 0;
        return false;
    }
    hold(stepper, thread);
    return true;
}

static int poll_engine(Engine *engine, bool wholly)
{
    StepEngine *stepper = (StepEngine *)engine;
    const Trace *trace = stepper->trace;
    while (stepper->held->len > 0) {
        Thread *thread = stepper->held->pdata[0];
        Stepping *state = stepping_of(thread);
        if (!trace->counting_ended && g_hash_table_find(trace->threads, holds_up, &state->held_at))
            break;
        target_repeat_stop(trace->target, &thread->stop);
        g_ptr_array_remove_index(stepper->held, 0);
    }
    return INT_MAX;
}

static bool adopt_old_call(Trace *trace, Thread *thread)
{
    thread->is_in_old_call = false;
    const Registers *registers =
        target_registers(trace->target, thread->id, REGISTER_BIT(TARGET_HOST_REGISTER));
    const uint64_t address = target_pc(trace->target, thread->id) - host.system_call.size;
    if (registers)
        step_adopt_system_call(thread, image_block(trace->image, address),
                               registers->general[TARGET_HOST_REGISTER]);
    return registers != NULL;
}

static bool resume_paused_call(Trace *trace, Thread *thread)
{
    bool is_in_call = false;
    if (thread_mode(thread) == MODE_NATIVE)
        return true;
    if (!host_is_in_call(trace->target, thread->id, &is_in_call))
        return false;
    stepping_of(thread)->is_old_call = is_in_call;
    return !is_in_call || adopt_old_call(trace, thread);
}

static bool handle_stop(Engine *engine, Thread *thread, const Stop *stop)
{
    Trace *trace = ((StepEngine *)engine)->trace;
    Stepping *state = stepping_of(thread);
    stepping_remove_breakpoints(trace, thread);
    state->signal = stop->signal;
    if (thread->is_in_old_call && !adopt_old_call(trace, thread))
        return false;

    /* If the kernel cannot build the handler's frame, it raises another signal instead. */
    const bool in_handler = state->entering_handler && stop->kind == STOP_REACHED;
    state->entering_handler = false;
    const bool interrupted = stop->kind == STOP_SIGNAL || stop->kind == STOP_PAUSE;
    if (in_handler ? !enter_handler(trace, thread)
                   : state->block && !finish_block(trace, thread, interrupted))
        return false;
    if (!rseq_step_handle_stop(trace, thread, interrupted))
        return false;
    /* A system call counts for the window in which it began. */
    if (stop->kind == STOP_PAUSE && is_in_system_call(state)) {
        state->done = 1;
        stepping_report(trace, thread, false);
        thread->call.is_pending = false;
    }
    return state->block ||
           (!must_wait((StepEngine *)engine, thread) && transitions_at_pc(trace, thread) &&
            (stop->kind != STOP_PAUSE || resume_paused_call(trace, thread)));
}

/* Emulates a breakpoint instruction of the program's own, whose trap GDB would take for the end of
 * the step. */
static void run_trap(Trace *trace, Thread *thread, const Site *site)
{
    stepping_of(thread)->done = host.trap_completes;
    stepping_report(trace, thread, false);
    if (!host.trap_completes ||
        target_set_register(trace->target, thread->id, TARGET_PC, site_next(site)))
        target_raise_trap(trace->target, thread->id);
}

static bool prepare_system_call(Trace *trace, Thread *thread)
{
    const Stepping *state = stepping_of(thread);
    if (state->system_call == SYS_clone || state->system_call == SYS_clone3)
        hooks_expect_thread(trace, site_next(state->block->sites[0]));
    return (state->system_call != SYS_rt_sigreturn || signals_leave_handler(trace, thread)) &&
           syscalls_before(trace, thread, state->block->sites[0]);
}

static gboolean runs_through(void *id, void *thread, void *address)
{
    const BasicBlock *block = stepping_of(thread)->block;
    return block && *(uint64_t *)address > block->sites[0]->address &&
           *(uint64_t *)address <= block_last(block)->address;
}

/* The breakpoints at an exclusive sequence's exits would cut another thread's steps short, so basic
 * blocks end there from now on. Returns false if a thread is still in a basic block that runs past
 * one. */
static bool clear_exits(Trace *trace, ExclusiveSequence *sequence)
{
    bool are_clear = true;
    for (uint32_t i = 0; i < sequence->exit_count; i++) {
        image_add_boundary(trace->image, sequence->exits[i]);
        are_clear &= !g_hash_table_find(trace->threads, runs_through, &sequence->exits[i]);
    }
    return are_clear;
}

/* Returns whether the instruction is about to set the trap flag, with popf or by leaving a handler.
 * If so, the counting ends. */
static bool sets_trap_flag(Trace *trace, Thread *thread)
{
    const Stepping *state = stepping_of(thread);
    const bool leaves_handler = is_in_system_call(state) && state->system_call == SYS_rt_sigreturn;
    if (!host.context_flags_offset || (!leaves_handler && !stepping_first(state)->loads_flags))
        return false;
    const uint8_t sp = trace->convention->sp;
    const Registers *registers = target_registers(trace->target, thread->id, REGISTER_BIT(sp));
    uint16_t flags = 0;
    if (registers)
        target_read(trace->target,
                    registers->general[sp] + (leaves_handler ? host.context_flags_offset : 0),
                    &flags, sizeof flags);
    if (flags & X86_TRAP_FLAG)
        traps_yield_stepping(trace);
    return flags & X86_TRAP_FLAG;
}

static void step_block(StepEngine *stepper, Thread *thread)
{
    Trace *trace = stepper->trace;
    Stepping *state = stepping_of(thread);
    const bool restarts = is_in_system_call(state);
    if (!state->block) {
        state->begun = ++stepper->blocks_begun;
        if (!stepping_begin(trace, thread))
            return;
        if (state->sequence && !clear_exits(trace, state->sequence)) {
            state->block = NULL;
            hold(stepper, thread);
            return;
        }
    }
    /* With no code to read there, the step will raise the program's own fault. */
    if (restarts || !state->block)
        target_step(trace->target, thread->id, 1);
    else if (!stepping_prepare(trace, thread) || sets_trap_flag(trace, thread) ||
             !rseq_step_begin(trace, thread, state->block->sites[0]) ||
             (is_in_system_call(state) && !prepare_system_call(trace, thread)))
        state->block = NULL;
    else if (strcmp(stepping_first(state)->opcode, host.trap_opcode) == 0 &&
             (host.trap_completes || state->signal != SIGTRAP))
        run_trap(trace, thread, state->block->sites[0]);
    else
        stepping_go(trace, thread);
}

static bool will_enter_handler(Thread *thread)
{
    return stepping_of(thread)->signal && thread->signal.is_caught;
}

bool step_is_busy(Thread *thread)
{
    return stepping_of(thread)->block || thread->unfinished.site || thread->passed_boundary ||
           thread->jumps_from || will_enter_handler(thread);
}

void step_adopt_system_call(Thread *thread, const BasicBlock *block, uint64_t number)
{
    Stepping *state = stepping_of(thread);
    state->block = block;
    state->done = 0;
    state->system_call = number;
}

static void advance(Engine *engine, Thread *thread)
{
    Trace *trace = ((StepEngine *)engine)->trace;
    Stepping *state = stepping_of(thread);
    if (thread_mode(thread) == MODE_NATIVE &&
        !(will_enter_handler(thread) && (thread->signal.is_flood || thread->passed_boundary))) {
        /* The thread has to be seen elsewhere, or its next entry would pass for the same one. */
        if (thread->passed_boundary)
            target_step(trace->target, thread->id, 1);
        else if (traps_resume(trace, thread))
            stepping_run_natively(trace, thread);
        return;
    }
    quiet_signals_clear(trace);
    state->entering_handler = will_enter_handler(thread);
    if (state->entering_handler)
        target_step(trace->target, thread->id, 1);
    else if (thread_skips_call(thread) && !state->block)
        stepping_run_natively(trace, thread); /* The vDSO's clocks retry for ever when stepped. */
    else
        step_block((StepEngine *)engine, thread);
}

/* A thread that is held in the middle of its steps has had no stop for them. */
static bool withdraw(Engine *engine, Thread *thread)
{
    Trace *trace = ((StepEngine *)engine)->trace;
    if (stepping_of(thread)->block && target_is_held(trace->target, thread->id))
        finish_block(trace, thread, true);
    rseq_step_handle_stop(trace, thread, true);
    return true;
}

static void retire(Engine *engine, Thread *thread)
{
    Trace *trace = ((StepEngine *)engine)->trace;
    Stepping *state = stepping_of(thread);
    /* A system call that ends the thread has done its work, though it never returns. */
    if (is_in_system_call(state))
        state->done = machine_call_ends_thread(target_machine(trace->target), state->system_call);
    if (state->block)
        stepping_report(trace, thread, false);
    rseq_step_retire(trace, thread);
    g_ptr_array_remove(((StepEngine *)engine)->held, thread);
    stepping_free(thread);
}

static void arm(Engine *engine, const Hook *hook)
{
    target_add_breakpoint(((StepEngine *)engine)->trace->target, hook->address);
}

static void free_engine(Engine *engine)
{
    g_ptr_array_unref(((StepEngine *)engine)->held);
    g_free(engine);
}

Engine *step_engine_new(Trace *trace)
{
    StepEngine *stepper = g_new(StepEngine, 1);
    *stepper = (StepEngine){{"step", free_engine, arm, handle_stop, advance, retire, poll_engine,
                             withdraw, .wake_fd = -1},
                            trace,
                            .held = g_ptr_array_new()};
    return &stepper->engine;
}
