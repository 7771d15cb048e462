#include "driver/engine/interpreter/firmware.h"

#include <string.h>

#include "driver/engine/interpreter/runner.h"
#include "driver/gdb/breakpoints.h"
#include "driver/gdb/registers.h"
#include "driver/program/image/image.h"
#include "driver/qemu/board/board.h"
#include "driver/qemu/board/memory.h"
#include "driver/tracer/scopes/switches.h"
#include "driver/tracer/state.h"

enum {
    /* Outside a region, the board is given back to QEMU after a turn that reaches no hook. A turn
     * takes about as long as doing that and taking it over again. */
    TURN_BLOCKS = 100000,
    STEP_COST = TURN_BLOCKS / 4,
    POLL_US = 20000,
    /* The board idles after so long, and later if it then takes long to read its memory again. */
    IDLE_EVERY_US = 10000,
    SLOW_READ_US = 300,
    WAIT_MS = 20,
};

typedef struct {
    Runner runner;
    Board *board;
    bool may_have_interrupt; /* The firmware has done something that may raise one. */
    int64_t busy_us;         /* So long has been interpreted since the board last idled. */
    uint64_t slow_reads;     /* The board's count at that time. */
    /* The board is running, and a thread that is in a scope is to come back to this state. */
    struct {
        bool is_awaited;
        bool is_exact; /* An interrupt changes no register, but a system call may. */
        bool may_end;  /* The firmware may well end before it is back. */
        Registers registers;
    } resumption;
} FirmwareEngine;

static Thread *only_thread(const Runner *runner)
{
    return g_hash_table_lookup(runner->trace->threads, GUINT_TO_POINTER(1));
}

static bool is_followed(const Thread *thread)
{
    return thread_mode(thread) != MODE_NATIVE;
}

/* These wait for an interrupt, or call on a handler or on semihosting. */
static bool cannot_be_stepped(const Instruction *instruction)
{
    static const char *const breakpoints[] = {"bkpt", "brk", "hlt", "ebreak", NULL};
    return instruction->flow == FLOW_SYSCALL || g_strv_contains(breakpoints, instruction->opcode) ||
           g_str_has_prefix(instruction->opcode, "wf");
}

static bool may_lead_anywhere(const Instruction *instruction)
{
    static const char *const undefined[] = {"udf", "trap", "unimp", NULL};
    if (instruction->flow == FLOW_TRAP)
        return instruction->class != CLASS_UNDECODED &&
               !g_strv_contains(undefined, instruction->opcode);
    return instruction->flow != FLOW_NEXT;
}

static void note_fault(const Runner *runner, uint64_t address)
{
    g_autofree char *place = image_describe(runner->trace->image, address);
    g_autofree char *end = image_describe(runner->trace->image, cpu_pc(runner->cpu));
    if (is_followed(runner->thread) && emulator_may_run(runner->emulator))
        target_fail(runner->trace->target,
                    "a fault or an interrupt has taken the program from %s to %s", place, end);
}

static DeclineOutcome execute(Runner *runner, const Site *site, uint32_t features)
{
    FirmwareEngine *engine = (FirmwareEngine *)runner;
    const Instruction *instruction = &site->instruction;
    Cpu *cpu = runner->cpu;
    if (cannot_be_stepped(instruction))
        return DECLINE_STOPPED;
    const uint32_t status = cpu->status;
    engine->may_have_interrupt |= board_step(engine->board, instruction, features);
    const uint32_t cost = engine->may_have_interrupt ? TURN_BLOCKS : STEP_COST;
    runner->blocks_left -= MIN(cost, runner->blocks_left);
    if (!emulator_may_run(runner->emulator))
        return DECLINE_STOPPED;
    const bool goes_on = cpu_pc(cpu) == site_next(site);
    /* Armv8.1-M's loop instructions are not decoded. A fault would show in the exception's number.
     */
    const bool loops = instruction->class == CLASS_UNDECODED && cpu->model.is_m_profile &&
                       (cpu->status ^ status) % 512 == 0;
    if (goes_on || loops || may_lead_anywhere(instruction)) {
        cpu->exit = goes_on && instruction->flow <= FLOW_BRANCH ? EXIT_NEXT : EXIT_JUMPED;
        return engine->may_have_interrupt ? DECLINE_CHANGED_SYSTEM : DECLINE_EXECUTED;
    }
    note_fault(runner, site->address);
    return DECLINE_STOPPED;
}

static bool may_execute(Emulator *emulator, uint64_t address, bool is_fixed)
{
    const bool may = board_may_execute((Board *)emulator, is_fixed);
    if (!may)
        note_fault(emulator->engine, address);
    return may;
}

static Registers current_registers(FirmwareEngine *engine)
{
    emulator_show_thread(engine->runner.emulator, 1, &engine->board->cpu);
    return *target_registers(engine->runner.trace->target, 1, GENERAL_REGISTERS);
}

/* Notes the state that a thread which is followed is to come back to. Returns its pc, or NULL. */
static const uint64_t *expect_resumption(FirmwareEngine *engine, Registers registers, bool is_exact)
{
    engine->resumption.is_awaited = is_followed(only_thread(&engine->runner));
    engine->resumption.is_exact = is_exact;
    engine->resumption.registers = registers;
    engine->may_have_interrupt = false;
    return engine->resumption.is_awaited ? &engine->resumption.registers.general[TARGET_PC] : NULL;
}

static bool has_resumed(FirmwareEngine *engine)
{
    const Registers now = current_registers(engine), *then = &engine->resumption.registers;
    const uint8_t sp = engine->runner.trace->convention->sp;
    if (engine->resumption.is_exact)
        return memcmp(now.general, then->general, sizeof now.general) == 0;
    return now.general[TARGET_PC] == then->general[TARGET_PC] &&
           now.general[sp] == then->general[sp];
}

/* A handler or another task may reach a hook, or the same place, before the thread is back. */
static void take_over(FirmwareEngine *engine)
{
    const bool was_awaited = engine->resumption.is_awaited;
    engine->resumption.is_awaited = false;
    if (was_awaited && has_resumed(engine))
        return;
    if (was_awaited)
        switches_interrupt(engine->runner.trace, only_thread(&engine->runner),
                           &engine->resumption.registers, engine->resumption.is_exact);
    board_memory_reconsider(engine->board);
}

static void run_through(FirmwareEngine *engine, const BasicBlock *instruction)
{
    Runner *runner = &engine->runner;
    runner_report(runner, only_thread(runner), instruction);
    /* On a Cortex-M, a supervisor call may start the tasks of an operating system. */
    engine->resumption.may_end =
        instruction->flow != FLOW_SYSCALL || !runner->cpu->model.is_m_profile;
    Registers after = current_registers(engine);
    after.general[TARGET_PC] = site_next(instruction->sites[0]);
    if (runner_may_go_on(runner))
        board_run_through(engine->board, &instruction->sites[0]->instruction,
                          expect_resumption(engine, after, false));
}

/* The board can only be left where it can be taken over again in the same state. */
static bool may_pause(const Cpu *cpu)
{
    return !cpu->monitor.is_open && cpu_mode(cpu) <= DECODE_THUMB;
}

static void pause_for_interrupts(FirmwareEngine *engine, bool idles)
{
    const Registers registers = current_registers(engine);
    engine->resumption.may_end = false;
    if (idles) {
        engine->busy_us = 0;
        engine->slow_reads = engine->board->slow_reads;
        board_idle(engine->board);
    }
    if (emulator_may_run(engine->runner.emulator))
        board_resume(engine->board, expect_resumption(engine, registers, true));
}

static void take_turn(FirmwareEngine *engine)
{
    Runner *runner = &engine->runner;
    Cpu *cpu = &engine->board->cpu;
    Thread *thread = only_thread(runner);
    const uint64_t arrivals = runner->arrivals;
    const int64_t began = g_get_monotonic_time();
    TurnEnd end = runner_run(runner, thread, cpu, TURN_BLOCKS);
    /* An exclusive load that no store follows must not keep interrupts away for ever. */
    enum { MOST_IN_SEQUENCE = 16 };
    for (uint32_t i = 0; i < MOST_IN_SEQUENCE && end == TURN_IS_OVER && !may_pause(cpu); i++)
        end = runner_run(runner, thread, cpu, 1);
    const BasicBlock *stopped = runner_stopped_instruction(runner);
    if (!runner_may_go_on(runner))
        return;
    engine->busy_us += g_get_monotonic_time() - began;
    const bool idles =
        engine->busy_us >
        IDLE_EVERY_US + (int64_t)(engine->board->slow_reads - engine->slow_reads) * SLOW_READ_US;
    if (stopped && cannot_be_stepped(&stopped->sites[0]->instruction)) {
        run_through(engine, stopped);
    } else if (end == TURN_LACKS_CODE && is_followed(thread)) {
        g_autofree char *place = image_describe(runner->trace->image, cpu_pc(cpu));
        target_fail(runner->trace->target, "the program has gone to %s, where there is no code",
                    place);
    } else if (cpu_mode(cpu) <= DECODE_THUMB &&
               (idles || engine->may_have_interrupt ||
                (!is_followed(thread) && runner->arrivals == arrivals))) {
        pause_for_interrupts(engine, idles);
    }
}

static int poll_engine(Engine *base, bool wholly)
{
    FirmwareEngine *engine = (FirmwareEngine *)base;
    const int64_t deadline = g_get_monotonic_time() + POLL_US;
    while (runner_may_go_on(&engine->runner) && g_get_monotonic_time() < deadline) {
        if (!engine->board->is_running)
            take_turn(engine);
        else if (board_await(engine->board, WAIT_MS))
            take_over(engine);
    }
    return 0;
}

static void retire(Engine *base, Thread *thread)
{
    const FirmwareEngine *engine = (FirmwareEngine *)base;
    Trace *trace = engine->runner.trace;
    if ((engine->resumption.is_awaited && !engine->resumption.may_end) ||
        switches_await_handler(trace))
        trace_cut_short(trace, "the firmware ended in an interrupt handler or another task, while "
                               "a call that was being counted had not");
}

static bool step(void *engine, uint32_t thread)
{
    return false; /* Only a dynamic linker's resolvers are ever stepped for the tracer. */
}

Engine *firmware_engine_new(Trace *trace)
{
    FirmwareEngine *engine = g_new0(FirmwareEngine, 1);
    Runner *runner = &engine->runner;
    runner_init(runner, trace, may_execute);
    runner->engine.retire = retire;
    runner->engine.poll = poll_engine;
    runner->execute = execute;
    runner->emulator->step = step;
    engine->board = (Board *)runner->emulator;
    return &runner->engine;
}
