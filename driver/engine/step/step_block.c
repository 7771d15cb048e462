#include "driver/engine/step/step_block.h"

#include <string.h>

#include "driver/engine/step/exclusive.h"
#include "driver/engine/step/operand_capture.h"
#include "driver/engine/step/plan.h"
#include "driver/gdb/breakpoints.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/resume.h"
#include "driver/gdb/target.h"
#include "driver/program/image/blocks.h"
#include "driver/program/image/image.h"
#include "driver/program/operand_values.h"
#include "driver/tracer/options.h"
#include "driver/tracer/scopes/link_stack.h"
#include "driver/tracer/scopes/scope.h"
#include "driver/tracer/state.h"
#include "driver/tracer/thread.h"
#include "driver/tracer/transitions.h"

Stepping *stepping_of(Thread *thread)
{
    if (!thread->step_state)
        thread->step_state = g_new0(Stepping, 1);
    return thread->step_state;
}

void stepping_free(Thread *thread)
{
    g_free(stepping_of(thread)->sequence);
    g_clear_pointer(&thread->step_state, g_free);
}

/* Works out the values of the instructions from `done` up to `end` whose bit in the plan's `late`
 * equals `late`. */
static void capture(const Trace *trace, Stepping *state, uint32_t end, bool late,
                    const Registers *registers)
{
    const bool addresses = code_has_addresses(trace->code);
    uint64_t *next = state->values, *captured = next + state->block->value_count;
    for (uint32_t i = 0; i < end; i++) {
        const Site *site = state->block->sites[i];
        const uint32_t count = instruction_value_count(&site->instruction, addresses);
        const bool is_due = i >= state->done && (state->plan.late >> i & 1) == late;
        if (count > 0 && is_due) {
            uint64_t values[INSTRUCTION_MAX_VALUES];
            instruction_capture(&site->instruction, site->address, registers, values);
            /* A repeated instruction needs its addresses to tell how far it got. */
            memcpy(next, values, state->block->irregular ? sizeof values : count * sizeof *values);
        }
        if (site->captures && is_due)
            operand_capture_general(trace, site, registers, captured);
        next += count;
        captured += site_captured_count(site);
    }
}

void stepping_report(Trace *trace, Thread *thread, bool taken)
{
    Stepping *state = stepping_of(thread);
    const BasicBlock *block = g_steal_pointer(&state->block);
    const bool is_old_call = state->is_old_call;
    state->is_old_call = false;
    if (state->done == 0 || is_old_call || thread_mode(thread) != MODE_COUNTED)
        return;
    const Run run = run_make(code_slice(trace->code, block, 0, state->done), state->values, taken);
    block_cut_values(block, run.block, state->values);
    trace_emit(trace, &(Event){EVENT_RUNS, thread->id, .runs = {&run, 1}});
    if (block_last(run.block)->instruction.flow == FLOW_SYSCALL && !target_is_bare(trace->target))
        trace_emit(trace,
                   &(Event){EVENT_SYSTEM_CALL, thread->id, .system_call = state->system_call});
}

static bool lose_track(Trace *trace, const Site *site, uint64_t pc)
{
    g_autofree char *place = image_describe(trace->image, site->address);
    g_autofree char *end = image_describe(trace->image, pc);
    if (target_is_bare(trace->target))
        target_fail(trace->target, "a fault or an interrupt has taken the program from %s to %s",
                    place, end);
    else
        target_fail(trace->target, "lost track of the program: '%s' in %s cannot lead to %s",
                    site->instruction.text, place, end);
    return false;
}

static bool can_lead_to(const Trace *trace, const Site *site, uint64_t pc)
{
    static const char *const undefined[] = {"udf", "trap", "unimp", "c.unimp", NULL};
    const Instruction *instruction = &site->instruction;
    /* Armv8.1-M's loop instructions are not decoded. They stay in their function, and a fault would
     * not. */
    if (instruction->class == CLASS_UNDECODED && site->function &&
        pc - site->module->bias - site->function->address < site->function->size)
        return true;
    if (instruction->flow == FLOW_TRAP && target_is_bare(trace->target) &&
        (instruction->class == CLASS_UNDECODED || g_strv_contains(undefined, instruction->opcode)))
        return pc == site_next(site);
    if (instruction->flow == FLOW_NEXT || instruction->flow == FLOW_BRANCH)
        return pc == site_next(site) ||
               (instruction->flow == FLOW_BRANCH && pc == site_target(site));
    return (instruction->flow != FLOW_JUMP && instruction->flow != FLOW_CALL) ||
           instruction->indirect || pc == site_target(site);
}

/* Clears the step's trap flag in flags that the program has pushed. It would otherwise restore the
 * flag later, and be killed by it. */
static void hide_trap_flag(Target *target, uint64_t address)
{
    uint16_t flags = 0;
    target_read(target, address, &flags, sizeof flags);
    flags &= ~X86_TRAP_FLAG;
    target_write(target, address, &flags, sizeof flags);
}

static bool finish_plain(Trace *trace, Thread *thread, uint64_t pc, bool interrupted)
{
    Stepping *state = thread->step_state;
    const BasicBlock *block = state->block;
    uint32_t end = interrupted ? state->done : state->plan.end;
    while (end < state->plan.end && block->sites[end]->address != pc)
        end++;
    if (end > state->done && !can_lead_to(trace, block->sites[end - 1], pc))
        return lose_track(trace, block->sites[end - 1], pc);

    const Site *last = block_last(block);
    const bool whole = end == block->length;
    const Instruction *exit = &last->instruction;
    const uint8_t sp = trace->convention->sp;
    const bool wants_sp = whole && (block->has_sp || exit->stores_flags);
    const bool branches = whole && exit->flow == FLOW_BRANCH;
    const bool ambiguous = branches && site_target(last) == site_next(last);
    const Registers *registers = target_registers(
        trace->target, thread->id,
        state->plan.after | (ambiguous ? exit->reads : 0) | (wants_sp ? REGISTER_BIT(sp) : 0));
    if (!registers)
        return false;
    capture(trace, state, end, true, registers);
    state->done = end;
    uint64_t level = 0;
    if (whole && block->has_sp)
        level = state->values[block->value_count - 1] =
            link_stack_follow(trace, thread, last, pc, registers->general[sp]);
    if (whole && exit->stores_flags)
        hide_trap_flag(trace->target, registers->general[sp]);
    const bool taken = ambiguous
                           ? decoder_condition_holds(code_decoder(trace->code), exit, registers)
                       : branches ? pc != site_next(last)
                                  : whole && instruction_branches(exit) && !exit->is_skipped;
    if (whole || interrupted)
        stepping_report(trace, thread, taken);
    if (whole && block->has_sp && exit->flow == FLOW_CALL)
        scope_note_call(trace, thread, last, level);
    return !whole || !block->has_sp || exit->flow == FLOW_CALL ||
           transitions_after_jump(trace, thread, last, level);
}

static bool finish_repeated(Trace *trace, Thread *thread, uint64_t pc)
{
    Stepping *state = thread->step_state;
    const Site *site = state->block->sites[0];
    if (pc != site_next(site))
        return lose_track(trace, site, pc);
    const Registers *after = target_registers(trace->target, thread->id, site->instruction.needs);
    if (!after)
        return false;
    instruction_capture_end(&site->instruction, after, state->values);
    state->done = 1;
    stepping_report(trace, thread, false);
    return true;
}

static bool finish_sequence(Trace *trace, Thread *thread, uint64_t pc)
{
    Stepping *state = thread->step_state;
    g_autofree ExclusiveSequence *sequence = g_steal_pointer(&state->sequence);
    state->block = NULL;
    const Registers *after = target_registers(trace->target, thread->id, sequence->reads);
    if (after)
        exclusive_report(trace, thread, sequence, pc, after);
    return after != NULL;
}

bool stepping_finish(Trace *trace, Thread *thread, bool interrupted)
{
    Stepping *state = thread->step_state;
    const Site *site = state->block->sites[0];
    const Instruction *first = &site->instruction;
    const uint64_t pc = target_pc(trace->target, thread->id);
    if (pc == site->address && (first->shape == SHAPE_REPEATED || first->shape == SHAPE_GATHER)) {
        thread->unfinished.site = site;
        memcpy(thread->unfinished.values, state->values, sizeof thread->unfinished.values);
        state->block = NULL;
        return true;
    }
    if (first->shape == SHAPE_REPEATED)
        return finish_repeated(trace, thread, pc);
    if (state->sequence)
        return finish_sequence(trace, thread, pc);
    return finish_plain(trace, thread, pc, interrupted);
}

void stepping_remove_breakpoints(Trace *trace, Thread *thread)
{
    Stepping *state = stepping_of(thread);
    while (state->runs_to_count > 0)
        target_remove_breakpoint(trace->target, state->runs_to[--state->runs_to_count]);
}

static bool find_mode(Trace *trace, const Thread *thread, uint64_t pc, DecodeMode *mode)
{
    const Decoder *decoder = code_decoder(trace->code);
    const uint8_t status = trace->convention->status;
    if (!decoder_has_modes(decoder) || image_recalls_mode(trace->image, pc, mode))
        return true;
    const Registers *registers = target_registers(trace->target, thread->id, REGISTER_BIT(status));
    if (registers)
        *mode = decoder_mode(decoder, registers->general[status]);
    return registers != NULL;
}

bool stepping_begin(Trace *trace, Thread *thread)
{
    Stepping *state = stepping_of(thread);
    const uint64_t pc = target_pc(trace->target, thread->id);
    DecodeMode mode = 0;
    if (!find_mode(trace, thread, pc, &mode))
        return false;
    const BasicBlock *block = image_block_in(trace->image, pc, mode);
    const Instruction *first = block ? &block->sites[0]->instruction : NULL;
    if (first && first->is_predicated) {
        const Registers *registers = target_registers(
            trace->target, thread->id, first->needs | REGISTER_BIT(trace->convention->status));
        if (!registers)
            return false;
        if (!decoder_condition_holds(code_decoder(trace->code), first, registers))
            block = image_skipped(trace->image, block);
    }
    state->block = block;
    state->done = 0;
    g_clear_pointer(&state->sequence, g_free);
    if (block && stepping_first(state)->exclusive == EXCLUSIVE_LOAD)
        state->sequence = exclusive_find(trace, block);
    return true;
}

bool stepping_prepare(Trace *trace, Thread *thread)
{
    Stepping *state = thread->step_state;
    const Instruction *first = stepping_first(state);
    const bool addresses = code_has_addresses(trace->code) && thread_mode(thread) == MODE_COUNTED;
    state->plan = plan_steps(state->block, state->done, addresses, target_is_bare(trace->target));
    const uint8_t number = trace->convention->system_call;
    const RegisterSet wanted = first->flow == FLOW_SYSCALL ? REGISTER_BIT(number)
                               : state->sequence           ? state->sequence->reads
                                                           : state->plan.before;
    const Registers *read = target_registers(trace->target, thread->id, wanted);
    if (!read)
        return false;
    Registers registers = *read;
    if ((first->mask.kind != WIDE_NONE &&
         !operand_read_wide(trace, thread, &first->mask, registers.mask)) ||
        (first->gather_index.kind != WIDE_NONE && code_has_addresses(trace->code) &&
         !operand_read_wide(trace, thread, &first->gather_index, registers.gather_index)))
        return false;
    capture(trace, state, state->plan.end, false, &registers);
    const Site *next = state->block->sites[state->done];
    if (addresses && next->captures &&
        !operand_capture_rest(trace, thread, next, &registers,
                              state->values +
                                  block_captured_words(state->block, state->done).first))
        return false;
    if (g_steal_pointer(&thread->unfinished.site) == state->block->sites[0])
        memcpy(state->values, thread->unfinished.values, sizeof thread->unfinished.values);
    state->system_call = registers.general[number];
    if (state->sequence)
        state->sequence->before = registers;
    return true;
}

static void run_to(Trace *trace, Thread *thread, const uint64_t *addresses, uint32_t count)
{
    Stepping *state = stepping_of(thread);
    memcpy(state->runs_to, addresses, count * sizeof *addresses);
    state->runs_to_count = count;
    for (uint32_t i = 0; i < count; i++)
        target_add_breakpoint(trace->target, addresses[i]);
    target_continue_to(trace->target, thread->id, addresses, count);
}

void stepping_run_to_next(Trace *trace, Thread *thread)
{
    const Stepping *state = thread->step_state;
    run_to(trace, thread, &(uint64_t){site_next(state->block->sites[0])}, 1);
}

/* Two kinds of instruction are run to a breakpoint instead. A step would do only one element of a
 * repeated instruction. And after a step through popf, the kernel takes its own trap flag for the
 * program's, and leaves it set. */
void stepping_go(Trace *trace, Thread *thread)
{
    Stepping *state = thread->step_state;
    const Instruction *first = stepping_first(state);
    if (state->sequence)
        run_to(trace, thread, state->sequence->exits, state->sequence->exit_count);
    else if (first->shape == SHAPE_REPEATED || first->loads_flags)
        stepping_run_to_next(trace, thread);
    else
        state->plan.end =
            state->done + target_step(trace->target, thread->id, state->plan.end - state->done);
}

void stepping_run_natively(Trace *trace, const Thread *thread)
{
    scope_watch_returns(trace, thread);
    target_continue(trace->target, thread->id);
}
