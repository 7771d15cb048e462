#include "driver/engine/interpreter/process.h"

#include <elf.h>

#include "driver/engine/interpreter/runner.h"
#include "driver/gdb/memory.h"
#include "driver/qemu/user/cpu_time.h"
#include "driver/qemu/user/handover.h"
#include "driver/qemu/user/instructions.h"
#include "driver/qemu/user/memory.h"
#include "driver/qemu/user/signals.h"
#include "driver/qemu/user/system_calls.h"
#include "driver/tracer/hooks.h"
#include "driver/tracer/scopes/scope.h"
#include "driver/tracer/state.h"
#include "driver/tracer/transitions.h"
#include "driver/util/host_facts.h"

enum {
    TURN_BLOCKS = 100000, /* This takes a millisecond or two. Signals are looked for after it. */
    POLL_US = 20000,
    IDLE_MS = 5,
};

/* The system call that a thread is in. */
typedef struct {
    const BasicBlock *block;
    uint64_t number;
    uint64_t next; /* The location after it. */
} PendingCall;

typedef struct {
    Runner runner;
    UserProcess *process;
    uint32_t next;      /* The index of the thread whose turn comes next. */
    uint32_t announced; /* The sink knows the stacks of the threads up to this id. */
} ProcessEngine;

static Thread *traced(const ProcessEngine *engine, const GuestThread *guest)
{
    return g_hash_table_lookup(engine->runner.trace->threads, GUINT_TO_POINTER(guest->id));
}

static PendingCall *call_of(Thread *thread)
{
    if (!thread->fast_state)
        thread->fast_state = g_new0(PendingCall, 1);
    return thread->fast_state;
}

static void report_call(Runner *runner, Thread *thread)
{
    PendingCall *call = call_of(thread);
    const BasicBlock *block = g_steal_pointer(&call->block);
    if (!block)
        return;
    runner_report(runner, thread, block);
    if (thread_mode(thread) == MODE_COUNTED && !thread_skips_call(thread))
        trace_emit(runner->trace,
                   &(Event){EVENT_SYSTEM_CALL, thread->id, .system_call = call->number});
}

/* Other signals that are waiting interrupt the handler before its first instruction. */
static void deliver_signals(ProcessEngine *engine, GuestThread *guest)
{
    enum { MOST_NESTED = 64 };
    Thread *thread = traced(engine, guest);
    for (uint32_t i = 1; guest->signal && runner_may_go_on(&engine->runner); i++) {
        HandlerEntry entry;
        if (!signals_deliver(engine->process, guest, &entry))
            return;
        if (thread->scopes->len > 0)
            scope_enter_handler(engine->runner.trace, thread, entry.sp, entry.stack_base);
        if (i < MOST_NESTED)
            signals_poll(engine->process, guest);
    }
}

static void note_progress(ProcessEngine *engine, GuestThread *guest, CallProgress progress)
{
    Runner *runner = &engine->runner;
    Thread *thread = traced(engine, guest);
    if (progress == CALL_IS_UNDER_WAY)
        return;
    if (progress == CALL_WAS_INTERRUPTED)
        call_of(thread)->block = NULL;
    report_call(runner, thread);
    if (progress == CALL_LEFT_HANDLER && thread->scopes->len > 0) {
        emulator_show_thread(runner->emulator, guest->id, &guest->cpu);
        transitions_after_handler(runner->trace, thread);
    }
    if (guest->has_ended && !handover_notice_end(engine->process, false)) {
        emulator_remove_thread(runner->emulator, guest->id);
        handover_return_area(engine->process, guest->area);
        user_memory_sync(engine->process);
        g_ptr_array_remove(engine->process->threads, guest);
    }
}

static void make_call(ProcessEngine *engine, GuestThread *guest, const BasicBlock *block)
{
    Trace *trace = engine->runner.trace;
    const Site *site = block->sites[0];
    const uint64_t next = cpu_location(site_next(site), site->instruction.next_mode);
    *call_of(traced(engine, guest)) =
        (PendingCall){block, guest->cpu.x[trace->convention->system_call], next};
    if (user_call_makes_thread(engine->process, guest) && !trace->counting_ended)
        hooks_expect_thread(trace, site_next(site));
    note_progress(engine, guest, user_begin_call(engine->process, guest, next));
}

static DeclineOutcome execute(Runner *runner, const Site *site, uint32_t features)
{
    UserProcess *process = ((ProcessEngine *)runner)->process;
    const Instruction *instruction = &site->instruction;
    if (features && !user_is_movable(instruction))
        return DECLINE_IGNORED;
    if (instruction->flow == FLOW_SYSCALL || !user_execute(process, process->current, instruction))
        return DECLINE_STOPPED;
    runner->cpu->features |= features;
    return DECLINE_EXECUTED;
}

static void run_elsewhere(ProcessEngine *engine, GuestThread *guest)
{
    Thread *thread = traced(engine, guest);
    if (!user_execute_elsewhere(engine->process, guest) || thread_mode(thread) == MODE_NATIVE)
        return;
    emulator_show_thread(engine->runner.emulator, guest->id, &guest->cpu);
    transitions_after_unseen_jump(engine->runner.trace, thread);
}

/* The thread may be gone afterwards. */
static void run_thread(ProcessEngine *engine, GuestThread *guest, uint32_t blocks)
{
    Runner *runner = &engine->runner;
    UserProcess *process = engine->process;
    process->current = guest;
    signals_listen(process, guest);
    cpu_time_begin_turn(process, guest);
    const TurnEnd end = runner_run(runner, traced(engine, guest), &guest->cpu, blocks);
    cpu_time_end_turn(process, guest);
    runner->trace->last_signal.pc = cpu_pc(&guest->cpu);
    const BasicBlock *stopped = runner_stopped_instruction(runner);
    if (!runner_may_go_on(runner) || guest->signal)
        return;
    if (end == TURN_LACKS_CODE)
        run_elsewhere(engine, guest);
    else if (stopped && stopped->flow == FLOW_SYSCALL)
        make_call(engine, guest, stopped);
}

static void end_call(ProcessEngine *engine, GuestThread *guest)
{
    const uint64_t next = call_of(traced(engine, guest))->next;
    note_progress(engine, guest, user_end_call(engine->process, guest, next));
}

static bool step(void *data, uint32_t id)
{
    ProcessEngine *engine = data;
    GuestThread *guest = engine->process->current;
    engine->runner.is_quiet = true;
    run_thread(engine, guest, 1);
    if (guest->is_away && handover_await(engine->process, guest, -1))
        end_call(engine, guest);
    engine->runner.is_quiet = false;
    emulator_show_thread(engine->runner.emulator, id, &guest->cpu);
    return runner_may_go_on(&engine->runner);
}

/* Returns a thread that can run, or NULL. */
static GuestThread *choose_thread(ProcessEngine *engine)
{
    const GPtrArray *threads = engine->process->threads;
    for (uint32_t i = 0; i < threads->len; i++) {
        GuestThread *guest = threads->pdata[engine->next++ % threads->len];
        if (handover_has_ended(engine->process, guest))
            end_call(engine, guest);
        if (!guest->is_away)
            return guest;
    }
    return NULL;
}

static void take_turn(ProcessEngine *engine, GuestThread *guest)
{
    UserProcess *process = engine->process;
    deliver_signals(engine, guest);
    if (!runner_may_go_on(&engine->runner))
        return;
    /* Once nothing is counted any more, QEMU is faster by itself. */
    if (engine->runner.trace->released && process->threads->len == 1 &&
        !signals_take_heard(process, guest)) {
        signals_release(process, guest);
        process->is_released = true;
        return;
    }
    /* A thread that only makes calls which stepcount answers must also get its signals. */
    if (guest->blocks_since_poll >= TURN_BLOCKS) {
        guest->blocks_since_poll = 0;
        /* To poll a listening thread would open a moment in which another thread gets its signals.
         */
        if (!guest->signal && !handover_has_heard_nothing(process, guest))
            signals_poll(process, guest);
        if (process->caches_shared)
            user_memory_sync(process);
    }
    deliver_signals(engine, guest);
    enum { TURN_COST = 100 };
    const uint32_t id = guest->id;
    if (runner_may_go_on(&engine->runner))
        run_thread(engine, guest, TURN_BLOCKS);
    if (!emulator_cpu(&process->emulator, id) || !runner_may_go_on(&engine->runner))
        return;
    guest->blocks_since_poll += TURN_COST + TURN_BLOCKS - engine->runner.blocks_left;
    signals_listen(process, guest);
}

/* One thread's stack is the range that it was seen to use, as in stepping. Several threads also use
 * each other's, so each then gets the bounds of its mapping. */
static void announce_stacks(ProcessEngine *engine)
{
    Trace *trace = engine->runner.trace;
    const GPtrArray *threads = engine->process->threads;
    for (uint32_t i = 0; target_has_threads(trace->target) && i < threads->len; i++) {
        const GuestThread *guest = threads->pdata[i];
        if (guest->id <= engine->announced)
            continue;
        engine->announced = guest->id;
        const uint64_t top =
            guest->id == 1 ? (target_auxv(trace->target, 0, AT_EXECFN) | (MACHINE_PAGE - 1)) + 1
                           : guest->cpu.x[trace->convention->sp];
        const uint64_t low = user_memory_mapping_start(engine->process, top - 1);
        traced(engine, guest)->seen_stack = (SeenStack){low, top};
        trace_emit(trace, &(Event){EVENT_THREAD_STACK, guest->id, .stack = {low, top}});
    }
}

static int poll_engine(Engine *base, bool wholly)
{
    ProcessEngine *engine = (ProcessEngine *)base;
    UserProcess *process = engine->process;
    const int64_t deadline = g_get_monotonic_time() + POLL_US;
    if (runner_may_go_on(&engine->runner))
        announce_stacks(engine);
    while (runner_may_go_on(&engine->runner) && g_get_monotonic_time() < deadline) {
        GuestThread *guest = process->is_released ? NULL : choose_thread(engine);
        if (guest)
            take_turn(engine, guest);
        else if (process->is_released && !handover_notice_end(process, false))
            g_usleep(1000);
        else if (!handover_await(process,
                                 process->threads->len == 1 ? process->threads->pdata[0] : NULL,
                                 IDLE_MS))
            user_notice_exec(process);
    }
    engine->runner.trace->last_signal.signal = process->fatal_signal;
    return 0;
}

/* A thread that ends in a system call has made it. */
static void retire(Engine *engine, Thread *thread)
{
    report_call((Runner *)engine, thread);
    g_clear_pointer(&thread->fast_state, g_free);
}

static bool may_execute(Emulator *emulator, uint64_t address, bool is_fixed)
{
    enum { ARM_KERNEL_HELPERS = 0xffff };
    UserProcess *process = (UserProcess *)emulator;
    if (is_fixed)
        return true;
    return !(emulator->model.isa == ISA_ARM && address >> 16 == ARM_KERNEL_HELPERS) &&
           user_memory_is_executable(process, process->current, address);
}

Engine *process_engine_new(Trace *trace)
{
    ProcessEngine *engine = g_new0(ProcessEngine, 1);
    Runner *runner = &engine->runner;
    runner_init(runner, trace, may_execute);
    runner->engine.retire = retire;
    runner->engine.poll = poll_engine;
    runner->execute = execute;
    runner->emulator->step = step;
    engine->process = (UserProcess *)runner->emulator;
    return &runner->engine;
}
