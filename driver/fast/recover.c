#include "driver/fast/recover.h"

#include <inttypes.h>

#include "driver/fast/record.h"
#include "driver/fast/runtime/runtime.h"

#define GENERAL (REGISTER_BIT(X86_R15 + 1) - 1)
#define PC REGISTER_BIT(TARGET_PC)

enum { OPCODE_INT3 = 0xcc, LAHF_FLAGS = 0xd5, OVERFLOW_BIT = 11 };

static void take_slots(Registers *registers, const FastContext *context, uint32_t which)
{
    for (uint32_t i = 0; i <= X86_R15; i++)
        if (which >> i & 1)
            registers->general[i] = context->registers[i];
}

static bool is_between(uint64_t pc, const uint8_t *first, const uint8_t *end)
{
    return pc >= runtime_address(first) && pc < runtime_address(end);
}

static bool leave_runtime(Target *target, Reader *reader, const Stop *stop, Recovery *recovery)
{
    FastContext *context = reader->context;
    const uint64_t pc = target_pc(target, stop->thread);
    const RegisterSet live = REGISTER_BIT(X86_RAX) | REGISTER_BIT(X86_RCX);
    const bool is_entering = is_between(pc, runtime_owned_end, runtime_registers_saved);
    const Registers *now =
        target_registers(target, stop->thread, is_entering ? live : REGISTER_BIT(X86_FLAGS));
    if (!now)
        return false;
    Registers registers = *now;
    uint64_t *general = registers.general;
    if (is_entering) {
        general[TARGET_PC] =
            is_between(pc, runtime_lingering, runtime_enter) ? context->pc : general[X86_RAX];
        recovery->may_leave = pc >= runtime_address(runtime_enter)
                                  ? general[X86_RCX] == REASON_LEAVE
                                  : pc >= runtime_address(runtime_leave);
        take_slots(&registers, context, live);
        return target_set_registers(target, stop->thread, live | PC, &registers);
    }
    if (!is_between(pc, runtime_registers_saved, runtime_flags_saved))
        general[X86_FLAGS] = (general[X86_FLAGS] & ~(LAHF_FLAGS | UINT64_C(1) << OVERFLOW_BIT)) |
                             (context->flags >> 8 & LAHF_FLAGS) |
                             (context->flags & 1) << OVERFLOW_BIT;
    take_slots(&registers, context, GENERAL);
    general[TARGET_PC] = context->pc;
    general[TARGET_ORIG_RAX] = UINT64_MAX; /* its wait is not to be started again */
    recovery->may_leave = context->reason == REASON_LEAVE;
    /* It reads the program's stack on the word of unwinding tables. */
    recovery->is_ours = stop->signal == SIGSEGV || stop->signal == SIGBUS ||
                        (stop->signal == SIGTRAP && pc == runtime_address(runtime_ask) + 1);
    context->request = context->waiting = 0;
    return target_set_registers(
        target, stop->thread,
        GENERAL | PC | REGISTER_BIT(X86_FLAGS) | REGISTER_BIT(TARGET_ORIG_RAX), &registers);
}

static void log_part(Trace *trace, Cache *cache, const Reader *reader, const Recipe *recipe,
                     const Point *point, const Registers *registers)
{
    FastContext *context = reader->context;
    const Block *part = code_slice(trace->code, recipe->block, 0, point->done);
    if (recipe->logging == LOG_COUNTER) {
        trace_emit(trace,
                   &(Event){EVENT_TOTAL, reader->thread->id, .total = {part, 1, point->taken}});
        return;
    }
    Header *header = context_at(context, context->cursor);
    if (part->sites[0]->instruction.shape == SHAPE_REPEATED)
        record_finish(part->sites[0], (uint64_t *)header, registers);
    cache_name_block(cache, part);
    header->tag = record_tag(part, recipe->addresses, point->taken);
    context->cursor += (header->tag & RECORD_WORDS) * sizeof(uint64_t);
}

static bool leave_copy(Trace *trace, Cache *cache, Reader *reader, const Recipe *recipe,
                       const Point *point, Recovery *recovery)
{
    Thread *thread = reader->thread;
    FastContext *context = reader->context;
    const Site *first = recipe->block ? recipe->block->sites[0] : NULL;
    const bool is_raw = first && recipe->logging == LOG_RECORD && recipe->block->irregular;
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
        recovery->system_call = recipe->block;
        registers.general[X86_RCX] = point->pc;
        changed |= REGISTER_BIT(X86_RCX);
    } else if (point->done > 0 && recipe->logging != LOG_NOTHING) {
        log_part(trace, cache, reader, recipe, point, &registers);
    } else if (point->kind == POINT_MIDWAY && is_raw) {
        thread->unfinished.site = first;
        record_capture(first, context_at(context, context->cursor), &registers,
                       thread->unfinished.values);
    }
    if (point->kind == POINT_STALE || (!first && recipe->is_guarded))
        cache_forget(cache, recipe->address, recipe->address + 1);
    return target_set_registers(trace->target, thread->id, changed, &registers);
}

static bool recover_from_code(Trace *trace, Arena *arena, Cache *cache, Reader *reader,
                              const Stop *stop, Recovery *recovery)
{
    const uint64_t pc = target_pc(trace->target, stop->thread);
    if (pc < runtime_address(runtime_end))
        return leave_runtime(trace->target, reader, stop, recovery);
    Point point;
    const Translation *translation = cache_holding(cache, pc - 1);
    recovery->is_ours = stop->signal == SIGTRAP && translation &&
                        *arena_code_at(arena, pc - 1) == OPCODE_INT3 &&
                        translate_find_point(&translation->recipe, pc - 1, &point);
    if (!recovery->is_ours)
        translation = cache_holding(cache, pc);
    if (translation &&
        (recovery->is_ours || translate_find_point(&translation->recipe, pc, &point)))
        return leave_copy(trace, cache, reader, &translation->recipe, &point, recovery);
    target_fail(trace->target, "lost track of the program at %#" PRIx64 "; try --engine step", pc);
    return false;
}

bool recover(Trace *trace, Arena *arena, Cache *cache, Reader *reader, const Stop *stop,
             Recovery *recovery)
{
    *recovery = (Recovery){0};
    const uint64_t pc = target_pc(trace->target, stop->thread);
    if (is_between(pc, runtime_owned, runtime_owned_end))
        return target_set_register(trace->target, stop->thread, TARGET_PC,
                                   runtime_address(runtime_owned));
    recovery->is_ours = recovery->wants_context =
        stop->signal == SIGTRAP && pc == runtime_address(runtime_claimed);
    if (!reader || pc - ARENA_CODE >= ARENA_CODE_SIZE ||
        is_between(pc, runtime_arrive, runtime_owned))
        return true;
    const bool recovered = recover_from_code(trace, arena, cache, reader, stop, recovery);
    ring_abandon(reader->context);
    return recovered;
}
