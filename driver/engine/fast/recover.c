#include "driver/engine/fast/recover.h"

#include <inttypes.h>

#include "driver/engine/fast/memory/arena.h"
#include "driver/engine/fast/memory/record.h"
#include "driver/engine/fast/rings.h"
#include "driver/engine/fast/runtime/runtime.h"
#include "driver/engine/fast/runtime/shared.h"
#include "driver/engine/fast/translation/code_cache.h"
#include "driver/engine/fast/translation/patcher.h"
#include "driver/engine/fast/translation/translate.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/signals.h"
#include "driver/gdb/target.h"
#include "driver/program/operand_values.h"
#include "driver/tracer/options.h"
#include "driver/tracer/scopes/midway.h"
#include "driver/tracer/state.h"
#include "driver/tracer/thread.h"
#include "driver/util/host_facts.h"

#define GENERAL (REGISTER_BIT(X86_R15 + 1) - 1)
#define PC REGISTER_BIT(TARGET_PC)

enum { LAHF_FLAGS = 0xd5, OVERFLOW_BIT = 11 };

static void take_slots(Registers *registers, const ThreadContext *context, uint32_t which)
{
    for (uint32_t i = 0; i <= X86_R15; i++)
        if (which >> i & 1)
            registers->general[i] = context->registers[i];
}

static bool is_between(uint64_t pc, const uint8_t *first, const uint8_t *end)
{
    return pc >= runtime_address(first) && pc < runtime_address(end);
}

static void take_flags(Registers *registers, uint64_t saved)
{
    uint64_t *flags = &registers->general[X86_FLAGS];
    *flags &= ~(LAHF_FLAGS | UINT64_C(1) << OVERFLOW_BIT);
    *flags |= (saved >> 8 & LAHF_FLAGS) | (saved & 1) << OVERFLOW_BIT;
}

static uint64_t word_at(Target *target, uint64_t address)
{
    uint64_t word = 0;
    target_read(target, address, &word, sizeof word);
    return word;
}

/* Takes a thread back to the hooked function, from its trampoline or from runtime_hook. */
static bool return_to_hook(Target *target, uint32_t thread, uint64_t hook, uint64_t sp_shift)
{
    const uint64_t pc = target_pc(target, thread);
    const RegisterSet changed = REGISTER_BIT(X86_RAX) | REGISTER_BIT(X86_RCX) |
                                REGISTER_BIT(X86_R11) | REGISTER_BIT(X86_RSP) |
                                REGISTER_BIT(X86_FLAGS) | PC;
    const Registers *now = target_registers(target, thread, changed);
    if (!now)
        return false;
    Registers registers = *now;
    uint64_t *general = registers.general;
    const uint64_t sp = general[X86_RSP];
    if (is_between(pc, runtime_hook_registers_saved, runtime_hook_end)) {
        general[X86_RAX] = word_at(target, sp + (uint64_t)HOOK_RAX);
        general[X86_RCX] = word_at(target, sp + (uint64_t)HOOK_RCX);
        general[X86_R11] = word_at(target, sp + (uint64_t)HOOK_R11);
    }
    if (is_between(pc, runtime_hook_flags_saved, runtime_hook_end))
        take_flags(&registers, word_at(target, sp + (uint64_t)HOOK_FLAGS));
    general[TARGET_PC] = hook ? hook : word_at(target, word_at(target, sp) - TRAMPOLINE_HOOK);
    general[X86_RSP] += hook ? sp_shift : sizeof sp + RED_ZONE_SIZE;
    return target_set_registers(target, thread, changed, &registers);
}

static bool leave_runtime(Target *target, RingReader *reader, const Stop *stop, Recovery *recovery)
{
    ThreadContext *context = reader->context;
    const uint64_t pc = target_pc(target, stop->thread);
    const RegisterSet live = REGISTER_BIT(X86_RAX) | REGISTER_BIT(X86_RCX);
    const bool is_entering = is_between(pc, runtime_hook_end, runtime_registers_saved);
    const Registers *now =
        target_registers(target, stop->thread, is_entering ? live : REGISTER_BIT(X86_FLAGS));
    if (!now)
        return false;
    Registers registers = *now;
    uint64_t *general = registers.general;
    if (is_entering) {
        general[TARGET_PC] =
            is_between(pc, runtime_exit_deferred, runtime_enter) ? context->pc : general[X86_RAX];
        recovery->may_leave = pc >= runtime_address(runtime_enter)
                                  ? general[X86_RCX] == REASON_LEAVE
                                  : pc >= runtime_address(runtime_leave);
        take_slots(&registers, context, live);
        return target_set_registers(target, stop->thread, live | PC, &registers);
    }
    if (!is_between(pc, runtime_registers_saved, runtime_flags_saved))
        take_flags(&registers, context->flags);
    take_slots(&registers, context, GENERAL);
    general[TARGET_PC] = context->pc;
    /* The kernel must not restart the runtime's futex wait. */
    general[TARGET_ORIG_RAX] = UINT64_MAX;
    recovery->may_leave = context->reason == REASON_LEAVE;
    /* The runtime trusts the unwinding tables when it reads the program's stack, so it may
     * fault. */
    recovery->is_ours = stop->signal == SIGSEGV || stop->signal == SIGBUS ||
                        (stop->signal == SIGTRAP && pc == runtime_address(runtime_trap) + 1);
    context->request = context->waiting = 0;
    return target_set_registers(
        target, stop->thread,
        GENERAL | PC | REGISTER_BIT(X86_FLAGS) | REGISTER_BIT(TARGET_ORIG_RAX), &registers);
}

static void log_part(Trace *trace, CodeCache *cache, const RingReader *reader,
                     const TranslationSpec *spec, const RecoveryPoint *point,
                     const Registers *registers)
{
    ThreadContext *context = reader->context;
    const BasicBlock *part = code_slice(trace->code, spec->block, 0, point->done);
    if (spec->logging == LOG_COUNTER) {
        trace_emit(trace,
                   &(Event){EVENT_TOTAL, reader->thread->id, .total = {part, 1, point->taken}});
        return;
    }
    RecordHeader *header = context_at(context, context->cursor);
    if (part->sites[0]->instruction.shape == SHAPE_REPEATED)
        record_finish(part->sites[0], (uint64_t *)header, registers);
    block_cut_values(spec->block, part, (uint64_t *)header + 1);
    code_cache_name_block(cache, part);
    header->tag = record_tag(part, spec->addresses, point->taken);
    context->cursor += (header->tag & RECORD_WORDS) * sizeof(uint64_t);
}

static bool leave_translation(Trace *trace, CodeCache *cache, RingReader *reader,
                              const TranslationSpec *spec, const RecoveryPoint *point,
                              Recovery *recovery)
{
    Thread *thread = reader->thread;
    ThreadContext *context = reader->context;
    const Site *first = spec->block ? spec->block->sites[0] : NULL;
    const bool is_raw = first && spec->logging == LOG_RECORD && spec->block->irregular;
    RegisterSet changed = PC | point->spilled | (point->sp_shift ? REGISTER_BIT(X86_RSP) : 0);
    const Registers *now = target_registers(trace->target, thread->id,
                                            (changed & ~(RegisterSet)point->spilled) |
                                                (point->pc_in_rax ? REGISTER_BIT(X86_RAX) : 0) |
                                                (is_raw ? first->instruction.needs : 0));
    if (!now)
        return false;
    Registers registers = *now;
    registers.general[TARGET_PC] = point->pc_in_rax ? now->general[X86_RAX] : point->pc;
    take_slots(&registers, context, point->spilled);
    registers.general[X86_RSP] += (uint64_t)point->sp_shift;
    recovery->may_leave = point->may_leave;

    if (point->kind == POINT_SYSTEM_CALL) {
        recovery->system_call = spec->block;
        recovery->number = context->system_call;
        registers.general[X86_RCX] = point->pc;
        changed |= REGISTER_BIT(X86_RCX);
    } else if (first && point->done > 0 && spec->logging != LOG_NOTHING) {
        log_part(trace, cache, reader, spec, point, &registers);
    } else if (point->kind == POINT_MIDWAY && is_raw) {
        thread->unfinished.site = first;
        record_capture(first, context_at(context, context->cursor), &registers,
                       thread->unfinished.values);
    }
    if (point->kind == POINT_STALE || (!first && spec->is_guarded))
        code_cache_forget(cache, spec->address, spec->address + 1);
    return target_set_registers(trace->target, thread->id, changed, &registers);
}

/* A fault in capturing an operand is not quite the instruction's own, which may be a write. That
 * comes when the instruction is stepped. */
static bool is_capture_fault(Target *target, const Stop *stop, const RecoveryPoint *point)
{
    return point->kind == POINT_CAPTURE && (stop->signal == SIGSEGV || stop->signal == SIGBUS) &&
           target_signal_code(target, stop->thread) > 0;
}

static bool recover_from_code(Trace *trace, Arena *arena, CodeCache *cache, RingReader *reader,
                              const Stop *stop, Recovery *recovery)
{
    const uint64_t pc = target_pc(trace->target, stop->thread);
    if (pc < runtime_address(runtime_end))
        return leave_runtime(trace->target, reader, stop, recovery);
    RecoveryPoint point;
    const Translation *translation = code_cache_find(cache, pc - 1);
    recovery->is_ours = stop->signal == SIGTRAP && translation &&
                        *arena_code_at(arena, pc - 1) == OPCODE_INT3 &&
                        translate_find_point(&translation->spec, pc - 1, &point);
    if (!recovery->is_ours)
        translation = code_cache_find(cache, pc);
    if (translation &&
        (recovery->is_ours || translate_find_point(&translation->spec, pc, &point))) {
        if (is_capture_fault(trace->target, stop, &point))
            recovery->is_ours = recovery->must_step = true;
        return leave_translation(trace, cache, reader, &translation->spec, &point, recovery);
    }
    target_fail(trace->target, "lost track of the program at %#" PRIx64 "; try --engine step", pc);
    return false;
}

static bool restore_gs(Target *target, const RingReader *reader)
{
    return target_set_register(target, reader->thread->id, X86_GS_BASE,
                               reader->context->program_gs);
}

/* With alignment checks on, the instrumentation's unaligned stores of vectors fault. If it was the
 * program's own instruction that faulted, it will fault again when it is stepped. */
static bool is_alignment_fault(Target *target, const Stop *stop)
{
    return stop->signal == SIGBUS && target_signal_code(target, stop->thread) == BUS_ADRALN;
}

static void check_trap_flag(Target *target, const Stop *stop, Recovery *recovery)
{
    if (stop->signal == SIGTRAP && !recovery->is_ours &&
        target_signal_code(target, stop->thread) == TRAP_TRACE)
        recovery->is_ours = recovery->steps_itself = true;
}

bool recover(Trace *trace, Arena *arena, CodeCache *cache, const Patcher *patcher,
             RingReader *reader, const Stop *stop, Recovery *recovery)
{
    Target *target = trace->target;
    const uint64_t pc = target_pc(target, stop->thread);
    const bool claims = stop->signal == SIGTRAP && pc == runtime_address(runtime_claimed);
    *recovery = (Recovery){.is_ours = claims, .wants_context = claims};
    uint64_t sp_shift = 0;
    const uint64_t hook = patcher_origin(patcher, pc, &sp_shift);
    if (hook)
        check_trap_flag(target, stop, recovery);
    if (hook || is_between(pc, runtime_hook, runtime_hook_end))
        return return_to_hook(target, stop->thread, hook, sp_shift) &&
               (!reader || !is_between(pc, runtime_hook_gs_saved, runtime_hook_end) ||
                restore_gs(target, reader));
    if (!reader || pc - ARENA_CODE >= ARENA_CODE_SIZE)
        return true;
    const bool recovered = recover_from_code(trace, arena, cache, reader, stop, recovery) &&
                           restore_gs(target, reader) &&
                           midway_abort_section(trace, reader->thread);
    rings_abandon_record(reader->context);
    if (recovered && is_alignment_fault(target, stop))
        recovery->is_ours = recovery->must_step = true;
    if (recovered)
        check_trap_flag(target, stop, recovery);
    /* These signals give their handler the instruction's address, which must be the original
     * one. */
    if (recovered && (stop->signal == SIGFPE || stop->signal == SIGILL || stop->signal == SIGSYS))
        target_move_signal(target, stop->thread, pc, target_pc(target, stop->thread));
    return recovered;
}

bool recover_from_trampoline(Target *target, const Patcher *patcher, uint32_t thread)
{
    uint64_t sp_shift = 0;
    const uint64_t origin = patcher_resumption(patcher, target_pc(target, thread), &sp_shift);
    return !origin || return_to_hook(target, thread, origin, sp_shift);
}

/* The kernel would kill a thread whose restartable sequence has its descriptor in memory that is
 * gone. */
static void forget_section(Target *target, const ThreadContext *context)
{
    if (word_at(target, context->rseq_cs_address) - ARENA_CODE < ARENA_CODE_SIZE)
        target_write(target, context->rseq_cs_address, &(uint64_t){0}, sizeof(uint64_t));
}

bool recover_for_good(Trace *trace, Arena *arena, CodeCache *cache, const Patcher *patcher,
                      RingReader *reader, uint32_t thread)
{
    if (reader)
        forget_section(trace->target, reader->context);
    return recover(trace, arena, cache, patcher, reader, &(Stop){STOP_SIGNAL, thread},
                   &(Recovery){0}) &&
           recover_from_trampoline(trace->target, patcher, thread) && arena_clear_gs(arena, thread);
}
