#include "driver/engine/interpreter/runner.h"

#include <inttypes.h>

#include "driver/cpu/ops/control.h"
#include "driver/gdb/breakpoints.h"
#include "driver/program/operand_values.h"
#include "driver/tracer/hooks.h"
#include "driver/tracer/remote/stacks.h"
#include "driver/tracer/scopes/link_stack.h"
#include "driver/tracer/scopes/scope.h"
#include "driver/tracer/state.h"
#include "driver/tracer/transitions.h"

/* How closely a thread is followed. */
typedef enum {
    FOLLOW_HOOKS,
    FOLLOW_CALLS,
    FOLLOW_TOTALS,
    FOLLOW_RUNS,
} Following;

static void arm(Engine *engine, const Hook *hook)
{
    Runner *runner = (Runner *)engine;
    target_add_breakpoint(runner->trace->target, hook->address);
    runner->has_stale_code = true;
}

static bool handle_stop(Engine *engine, Thread *thread, const Stop *stop)
{
    return true;
}

/* Threads are run by poll(). */
static void advance(Engine *engine, Thread *thread)
{
}

static void forget(Engine *engine, uint64_t start, uint64_t end, bool is_gone)
{
    ((Runner *)engine)->has_stale_code = true;
}

static void load(Engine *engine, const Module *module)
{
    ((Runner *)engine)->has_stale_code = true;
}

static void note_breakpoint(void *runner, uint64_t address)
{
    translations_watch(((Runner *)runner)->translations, address);
}

static void free_engine(Engine *engine)
{
    Runner *runner = (Runner *)engine;
    translations_free(runner->translations);
    g_ptr_array_unref(runner->counted);
    g_free(runner);
}

void runner_init(Runner *runner, Trace *trace, MayExecute *may_execute)
{
    runner->engine =
        (Engine){"fast", .arm = arm, handle_stop, advance, .wake_fd = -1, .forget = forget, load};
    runner->engine.free = free_engine;
    runner->trace = trace;
    runner->emulator = emulator_of(trace->target);
    runner->emulator->engine = runner;
    runner->emulator->note_breakpoint = note_breakpoint;
    runner->translations = translations_new(trace, runner->emulator, may_execute);
    runner->counted = g_ptr_array_new();
}

bool runner_may_go_on(const Runner *runner)
{
    return emulator_may_run(runner->emulator) &&
           (!runner->trace->counting_ended || runner->trace->released);
}

static Following following(const Runner *runner)
{
    const Trace *trace = runner->trace;
    const ThreadMode mode = thread_mode(runner->thread);
    if (mode == MODE_NATIVE || thread_skips_call(runner->thread) || runner->is_quiet ||
        trace->counting_ended)
        return FOLLOW_HOOKS;
    if (mode != MODE_COUNTED)
        return FOLLOW_CALLS;
    return trace->needs_order || code_has_addresses(trace->code) ? FOLLOW_RUNS : FOLLOW_TOTALS;
}

/* Call this between basic blocks, before anything else sends an event. */
static void send_runs(Runner *runner)
{
    const RunWords words = {runner->values, (size_t)(runner->cpu->values - runner->values)};
    if (runner->run_count > 0)
        trace_emit(runner->trace, &(Event){EVENT_RUNS, runner->thread->id,
                                           .runs = {runner->runs, runner->run_count, words}});
    runner->run_count = 0;
    runner->cpu->values = runner->values;
}

static void send_totals(Runner *runner)
{
    for (uint32_t i = 0; i < runner->counted->len; i++) {
        Translation *translation = runner->counted->pdata[i];
        for (uint32_t exit = 0; exit < EXIT_COUNT; exit++) {
            const uint64_t count = translation->counts[exit];
            if (count)
                trace_emit(runner->trace,
                           &(Event){EVENT_TOTAL, runner->thread->id,
                                    .total = {translation->exits[exit].block, count,
                                              translation->exits[exit].outcome % 2 * count}});
            translation->counts[exit] = 0;
        }
        translation->is_listed = false;
    }
    g_ptr_array_set_size(runner->counted, 0);
}

static void show_thread(Runner *runner)
{
    send_runs(runner);
    emulator_show_thread(runner->emulator, runner->thread->id, runner->cpu);
}

/* Ends the turn early if the tracer has something to say about the run. */
static void check_trace(Runner *runner)
{
    if (!runner_may_go_on(runner))
        runner->blocks_left = 0;
}

static void drop_stale_code(Runner *runner)
{
    if (!runner->has_stale_code || runner->is_quiet)
        return;
    send_totals(runner);
    translations_clear(runner->translations);
    runner->has_stale_code = false;
}

static void arrive(Runner *runner, Translation *translation)
{
    Trace *trace = runner->trace;
    const uint64_t pc = cpu_pc(runner->cpu);
    translation->is_watched =
        !trace->counting_ended && translations_need_watch(runner->translations, pc);
    if (runner->is_quiet || !(translation->is_watched || runner->must_arrive))
        return;
    runner->must_arrive = false;
    runner->arrivals++;
    show_thread(runner);
    if (!trace->counting_ended)
        transitions_at_pc(trace, runner->thread);
    if (following(runner) == FOLLOW_HOOKS && !trace->counting_ended)
        scope_watch_returns(trace, runner->thread);
    drop_stale_code(runner);
}

static void extend_stack(Runner *runner, uint64_t sp, int64_t reach)
{
    /* A signal handler may be on a stack of its own. */
    if (thread_deciding_scope(runner->thread)->kind == SCOPE_HANDLER)
        return;
    send_runs(runner);
    stacks_extend(runner->trace, runner->thread, sp, sp - MIN((uint64_t)-reach, sp), NULL);
}

/* Reports the instructions before the one at which the thread has stopped. */
static void report_part(Runner *runner, const BasicBlock *block, uint32_t index)
{
    if (index == 0 || following(runner) < FOLLOW_TOTALS)
        return;
    const BasicBlock *part = code_slice(runner->trace->code, block, 0, index);
    runner->runs[runner->run_count++] = run_make(part, runner->cpu->values, false);
    block_cut_values(block, part, runner->cpu->values);
    runner->cpu->values += block_word_count(part);
}

static void check_mode(const Runner *runner)
{
    const char *mode = cpu_unsupported_mode(runner->cpu);
    if (mode)
        target_fail(runner->trace->target,
                    "the program has switched to %s at %#" PRIx64
                    ", which the fast engine lacks; use --engine step",
                    mode, cpu_pc(runner->cpu));
}

/* Runs a basic block on from an Op that has declined. Returns false if the thread has stopped. */
static G_GNUC_NO_INLINE bool finish_declined(Runner *runner, const BasicBlock *block, const Op *op)
{
    Cpu *cpu = runner->cpu;
    for (; op; op = op->run(cpu, op)) {
        const uint32_t index = op->instruction;
        const Site *site = block->sites[index];
        cpu->location = cpu_location(site->address, site->instruction.mode);
        const DeclineOutcome outcome =
            runner->execute(runner, site, op->run == op_require ? (uint32_t)op->constant : 0);
        cpu->refused.kind = REFUSED_NOTHING;
        if (outcome == DECLINE_STOPPED) {
            runner->stopped_in = block;
            runner->stopped_at = index;
            report_part(runner, block, index);
            return false;
        }
        check_mode(runner);
        check_trace(runner);
        const bool leaves = outcome == DECLINE_CHANGED_SYSTEM || cpu->exit == EXIT_JUMPED;
        if (leaves && index + 1 < block->length) {
            report_part(runner, block, index + 1);
            return false;
        }
        if (leaves)
            break;
        do
            op++;
        while (outcome == DECLINE_EXECUTED && op->instruction == index && !op->follows_emulator);
    }
    return true;
}

/* Follows the call, return or indirect jump that a basic block has ended with. Returns whether the
 * thread's scopes may have changed. */
static bool follow_jump(Runner *runner, const BasicBlock *block, uint64_t *level)
{
    Trace *trace = runner->trace;
    Thread *thread = runner->thread;
    const Cpu *cpu = runner->cpu;
    const Site *last = block_last(block);
    const uint64_t sp = *level =
        link_stack_follow(trace, thread, last, cpu_pc(cpu), cpu->x[trace->convention->sp]);
    const Scope *top = thread_top_scope(thread);
    if (block->flow == FLOW_CALL) {
        if (top->kind != SCOPE_UNCOUNTED)
            return false;
        scope_note_call(trace, thread, last, sp);
    } else if (sp > top->sp || sp < top->low || block->roles & ROLE_SWITCH) {
        show_thread(runner);
        transitions_after_jump(trace, thread, last, sp);
        runner->must_arrive = block->roles & ROLE_SWITCH;
    } else {
        return false;
    }
    if (following(runner) == FOLLOW_HOOKS)
        scope_watch_returns(trace, thread);
    check_trace(runner);
    return true;
}

static inline void count_total(Runner *runner, Translation *translation, uint32_t exit)
{
    translation->counts[exit]++;
    if (G_UNLIKELY(!translation->is_listed)) {
        translation->is_listed = true;
        g_ptr_array_add(runner->counted, translation);
    }
}

/* Runs basic blocks from the first on, while the thread is followed in the same way and the tracer
 * need not see it. Returns false if the thread has stopped inside one. */
static inline __attribute__((always_inline)) bool
run_blocks(Runner *runner, Translation *translation, Following how)
{
    Cpu *cpu = runner->cpu;
    const Thread *thread = runner->thread;
    const GuestMemory *memory = cpu->memory;
    const uint64_t *sp = &cpu->x[runner->trace->convention->sp];
    for (;;) {
        if (how != FOLLOW_HOOKS &&
            G_UNLIKELY(*sp + (uint64_t)translation->reach < thread->seen_stack.low ||
                       *sp > thread->seen_stack.high))
            extend_stack(runner, *sp, translation->reach);
        runner->blocks_left--;
        cpu->exit = EXIT_NEXT;
        const Op *declined = translation->ops->run(cpu, translation->ops);
        if (G_UNLIKELY(declined) &&
            !finish_declined(runner, translation->exits[EXIT_NEXT].block, declined))
            return false;
        const uint32_t exit = cpu->exit;
        const __auto_type taken = &translation->exits[exit];
        uint64_t unused = 0, *level = &unused;
        if (how == FOLLOW_TOTALS) {
            count_total(runner, translation, exit);
        } else if (how == FOLLOW_RUNS) {
            runner->runs[runner->run_count++] = (Run){taken->block, cpu->values, taken->outcome};
            level = cpu->values + taken->sp_index;
            cpu->values += taken->word_count;
        }
        if (how != FOLLOW_HOOKS && taken->has_sp && follow_jump(runner, taken->block, level))
            return true;
        if (how == FOLLOW_RUNS && G_UNLIKELY(runner->run_count == RUNNER_RUNS ||
                                             cpu->values > runner->values + RUNNER_VALUES)) {
            send_runs(runner);
            check_trace(runner);
        }
        if (G_UNLIKELY(runner->blocks_left == 0))
            return true;
        Translation **next = &translation->successors[exit == EXIT_JUMPED];
        if (G_UNLIKELY(!*next || (*next)->location != cpu->location ||
                       (*next)->epoch != memory->code_epoch))
            *next = translations_find(runner->translations, cpu->location);
        translation = *next;
        if (G_UNLIKELY(!translation || translation->is_watched))
            return true;
    }
}

static bool run_stretch(Runner *runner, Translation *first)
{
    switch (following(runner)) {
    case FOLLOW_HOOKS:
        return run_blocks(runner, first, FOLLOW_HOOKS);
    case FOLLOW_CALLS:
        return run_blocks(runner, first, FOLLOW_CALLS);
    case FOLLOW_TOTALS:
        return run_blocks(runner, first, FOLLOW_TOTALS);
    default:
        return run_blocks(runner, first, FOLLOW_RUNS);
    }
}

static TurnEnd run_turn(Runner *runner)
{
    while (runner->blocks_left > 0) {
        Translation *translation = translations_find(runner->translations, runner->cpu->location);
        if (translation && (translation->is_watched || runner->must_arrive)) {
            const uint32_t blocks = runner->blocks_left;
            arrive(runner, translation);
            runner->blocks_left = blocks;
            if (!runner_may_go_on(runner))
                return TURN_WAS_STOPPED;
            translation = translations_find(runner->translations, runner->cpu->location);
        }
        if (!translation || !emulator_may_run(runner->emulator))
            return translation ? TURN_WAS_STOPPED : TURN_LACKS_CODE;
        if (!run_stretch(runner, translation))
            return TURN_WAS_STOPPED;
    }
    return runner_may_go_on(runner) ? TURN_IS_OVER : TURN_WAS_STOPPED;
}

TurnEnd runner_run(Runner *runner, Thread *thread, Cpu *cpu, uint32_t blocks)
{
    runner->thread = thread;
    runner->cpu = cpu;
    runner->blocks_left = blocks;
    runner->stopped_in = NULL;
    cpu->values = runner->values;
    drop_stale_code(runner);
    const TurnEnd end = run_turn(runner);
    show_thread(runner);
    send_totals(runner);
    return end;
}

const BasicBlock *runner_stopped_instruction(Runner *runner)
{
    return runner->stopped_in
               ? code_slice(runner->trace->code, runner->stopped_in, runner->stopped_at, 1)
               : NULL;
}

void runner_report(Runner *runner, const Thread *thread, const BasicBlock *instruction)
{
    const Run run = run_make(instruction, runner->values, false);
    if (thread_mode(thread) == MODE_COUNTED && !thread_skips_call(thread))
        trace_emit(runner->trace, &(Event){EVENT_RUNS, thread->id, .runs = {&run, 1}});
}
